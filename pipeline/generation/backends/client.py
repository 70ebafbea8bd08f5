"""Asks one server's model for JSON of a schema."""

import re
from dataclasses import fields, replace

import simplejson

from notecoder.common.json import Json
from notecoder.generation.backends.adapters import Messages, adapter_of
from notecoder.generation.backends.dialects import cut
from notecoder.generation.backends.replies import REFUSED, ThinkingError
from notecoder.generation.backends.server import Server, ServerError, needs_leave
from notecoder.generation.backends.transport import RejectedError, Transport
from notecoder.generation.backends.unions import untagged
from notecoder.generation.constraints.reading import AnswerError
from notecoder.generation.decoding.settings import GREEDY, MOST_TOKENS, Decoding, DecodingError

#: A longer schema would crowd the prompt, so the model meets it only as a mask.
_LONGEST_SHOWN = 8000
#: The token limit of a second try, as a multiple of the first, and at the least.
_ROOM_FACTOR, _LEAST_ROOM = 4, 16_000
_OLLAMA_CLOUD = re.compile(r"[:-]cloud$", re.IGNORECASE)


class Client:
    def __init__(self, server: Server, model: str) -> None:
        if _OLLAMA_CLOUD.search(model) and not server.allow_remote:
            raise needs_leave(f"Ollama runs {model} on its own hosts")
        self._backend, self._model, self._server = server.backend, model, server
        self._adapter, self._transport = adapter_of(server, model), Transport(server)
        self._takes_temperature = True

    def check_settings(self, decoding: Decoding) -> None:
        """A setting that the back end lacks is an error, and is never dropped."""
        lacking = [
            each.name
            for each in fields(Decoding)
            if each.name not in (*self._adapter.names, "scratchpad")
            and getattr(decoding, each.name) != getattr(GREEDY, each.name)
        ]
        if lacking:
            raise DecodingError(f"{self._backend} has no setting for {' or '.join(lacking)}.")
        if any(isinstance(token, str) for token in decoding.bias):
            raise DecodingError(f"{self._backend} takes a bias only by a token's id.")

    def ask(self, messages: Messages, schema: Json, decoding: Decoding) -> Json:
        """The parsed answer, which is not checked yet."""
        schema = cut(schema, self._adapter.dialect, self._backend)
        shown = simplejson.dumps(schema, separators=(",", ":"))
        if self._adapter.hides_schema and len(shown) <= _LONGEST_SHOWN:
            messages = with_more(messages, f"Answer in JSON of this schema: {shown}")
        text = self._text_with_room(messages, schema, decoding)
        try:
            hook = untagged if self._adapter.dialect.distinct_first_keys else None
            value = simplejson.loads(text, use_decimal=True, allow_nan=False, object_hook=hook)
            simplejson.dumps(value, ensure_ascii=False).encode()
        except (ValueError, RecursionError):
            raise AnswerError("The model's answer is not JSON.") from None
        return value

    def _text_with_room(self, messages: Messages, schema: Json, decoding: Decoding) -> str:
        """Asks once more, with a larger limit, if thinking left no room for the answer."""
        try:
            return self._text(messages, schema, decoding)
        except ThinkingError as cut_short:
            room = min(max(_ROOM_FACTOR * decoding.max_tokens, _LEAST_ROOM), MOST_TOKENS)
            if room == decoding.max_tokens:
                raise
            try:
                return self._text(messages, schema, replace(decoding, max_tokens=room))
            except RejectedError:
                # The model has no such room. That costs this answer, and is no fault of the set-up.
                raise cut_short from None

    def _text(self, messages: Messages, schema: Json, decoding: Decoding) -> str:
        reply = self._post(messages, schema, decoding)
        try:
            return self._adapter.text_of(reply)
        except (LookupError, TypeError, AttributeError):
            raise ServerError(f"{self._transport.name} gave a reply of another API.") from None

    def _post(self, messages: Messages, schema: Json, decoding: Decoding) -> Json:
        call = self._adapter.call(self._model, self._server, messages, schema, decoding)
        if not (self._takes_temperature or decoding.temperature):
            del call.body["temperature"]
        try:
            return self._transport.post(*call)
        except RejectedError as error:
            if error.code == "content_filter":  # Azure's filter, when it stops the prompt
                raise AnswerError(REFUSED) from None
            # OpenAI's reasoning models run only at a temperature of their own.
            if error.parameter != "temperature" or call.body.get("temperature") != 0:
                raise
            self._takes_temperature = False
            return self._post(messages, schema, decoding)


def with_more(messages: Messages, text: str) -> Messages:
    """Some chat templates refuse two turns of the user in a row."""
    *before, last = messages
    if last["role"] != "user":
        return [*messages, {"role": "user", "content": text}]
    return [*before, {"role": "user", "content": f"{last['content']}\n\n{text}"}]
