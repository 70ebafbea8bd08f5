"""Each back end's request and reply, as its documentation gives them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias
from urllib.parse import quote

from notecoder.common.json import Json
from notecoder.generation.backends import dialects
from notecoder.generation.backends.dialects import Dialect
from notecoder.generation.constraints.reading import AnswerError
from notecoder.generation.decoding.settings import Decoding

Messages: TypeAlias = Sequence[Mapping[str, str]]
REFUSED = "The model, or its host's filter, refused to answer."
CUT_SHORT = "The answer was cut short by max_tokens or the model's context, so it is not whole."
UNFINISHED = "The server did not finish the answer."


class Call(NamedTuple):
    path: str
    headers: dict[str, str]
    body: dict[str, Json]


@dataclass(frozen=True)
class Adapter(ABC):
    dialect: Dialect
    #: The request's name for each setting of `Decoding` that the back end has.
    names: Mapping[str, str]
    #: Whether the server only masks tokens, so that the model never sees the schema.
    hides_schema: bool = False

    @abstractmethod
    def call(
        self, model: str, key: str, messages: Messages, schema: Json, decoding: Decoding
    ) -> Call: ...

    @abstractmethod
    def text_of(self, reply: Json) -> str: ...

    def _settings(self, decoding: Decoding) -> dict[str, Json]:
        values = {name: getattr(decoding, name) for name in self.names}
        if "bias" in values:
            values["bias"] = {str(token): bias for token, bias in decoding.bias.items()} or None
        if values.get("top_p") == 1 and not self.hides_schema:
            del values["top_p"]  # some hosted models refuse it, even at its default
        return {self.names[name]: value for name, value in values.items() if value is not None}


@dataclass(frozen=True)
class ChatCompletions(Adapter):
    #: Sent with each request, unless a setting takes its place.
    always: Mapping[str, Json] = field(default_factory=dict)
    as_structured_outputs: bool = False

    def call(
        self, model: str, key: str, messages: Messages, schema: Json, decoding: Decoding
    ) -> Call:
        named = {"name": "answer", "schema": schema, "strict": True}
        form = (
            {"structured_outputs": {"json": schema}}
            if self.as_structured_outputs
            else {"response_format": {"type": "json_schema", "json_schema": named}}
        )
        body = {"model": model, "messages": messages, **form, **self.always}
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return Call("/chat/completions", headers, body | self._settings(decoding))

    def text_of(self, reply: Json) -> str:
        choice = reply["choices"][0]
        message, reason = choice["message"], choice["finish_reason"]
        if message.get("refusal") or reason == "content_filter":
            raise AnswerError(REFUSED)
        if reason != "stop":
            raise AnswerError(CUT_SHORT if reason in ("length", "model_length") else UNFINISHED)
        content = message["content"]
        # Mistral's reasoning models give a list of thoughts and texts.
        return content if isinstance(content, str) else _texts(content)


class Anthropic(Adapter):
    def call(
        self, model: str, key: str, messages: Messages, schema: Json, decoding: Decoding
    ) -> Call:
        system, turns = _system_apart(messages)
        body = {
            "model": model,
            **({"system": system} if system else {}),
            "messages": turns,
            "output_config": {"format": {"type": "json_schema", "schema": schema}},
        }
        headers = {"x-api-key": key, "anthropic-version": "2023-06-01"}
        return Call("/messages", headers, body | self._settings(decoding))

    def text_of(self, reply: Json) -> str:
        reason = reply["stop_reason"]
        if reason in ("max_tokens", "model_context_window_exceeded"):
            raise AnswerError(CUT_SHORT)
        if reason != "end_turn":
            raise AnswerError(REFUSED if reason == "refusal" else UNFINISHED)
        return _texts(reply["content"])


class Gemini(Adapter):
    _FILTERS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")

    def call(
        self, model: str, key: str, messages: Messages, schema: Json, decoding: Decoding
    ) -> Call:
        system, turns = _system_apart(messages)
        form = {"responseMimeType": "application/json", "responseJsonSchema": schema}
        body = {
            **({"systemInstruction": {"parts": [{"text": system}]}} if system else {}),
            "contents": [
                {
                    "role": "model" if turn["role"] == "assistant" else "user",
                    "parts": [{"text": turn["content"]}],
                }
                for turn in turns
            ],
            "generationConfig": form | self._settings(decoding),
        }
        name = quote(model.removeprefix("models/"), safe="")
        return Call(f"/models/{name}:generateContent", {"x-goog-api-key": key}, body)

    def text_of(self, reply: Json) -> str:
        if reply.get("promptFeedback", {}).get("blockReason"):
            raise AnswerError(REFUSED)
        candidate = reply["candidates"][0]
        if (reason := candidate["finishReason"]) == "MAX_TOKENS":
            raise AnswerError(CUT_SHORT)
        if reason != "STOP":
            raise AnswerError(REFUSED if reason in self._FILTERS else UNFINISHED)
        parts = candidate["content"]["parts"]
        return "".join(part.get("text", "") for part in parts if not part.get("thought"))


def _system_apart(messages: Messages) -> tuple[str, Messages]:
    system = "\n\n".join(each["content"] for each in messages if each["role"] == "system")
    return system, [each for each in messages if each["role"] != "system"]


def _texts(blocks: Json) -> str:
    return "".join(block["text"] for block in blocks if block["type"] == "text")


_USUAL = {name: name for name in ("temperature", "top_p", "seed", "max_tokens")}
_BIAS = {"bias": "logit_bias"}
_OPEN = _USUAL | _BIAS | {"top_k": "top_k"}
ADAPTERS: dict[str, Adapter] = {
    # Its own defaults would cut the odds that a temperature asks for.
    "llama.cpp": ChatCompletions(dialects.LLAMA_CPP, _OPEN, True, {"top_k": 0, "min_p": 0}),
    "vllm": ChatCompletions(dialects.XGRAMMAR, _OPEN, True, as_structured_outputs=True),
    "sglang": ChatCompletions(dialects.XGRAMMAR, _OPEN, True),
    "ollama": ChatCompletions(dialects.LLAMA_CPP, _USUAL, True),
    "openai": ChatCompletions(
        dialects.OPENAI,
        _USUAL | _BIAS | {"max_tokens": "max_completion_tokens"},
        always={"store": False},
    ),
    "mistral": ChatCompletions(dialects.MISTRAL, _USUAL | {"seed": "random_seed"}),
    "anthropic": Anthropic(dialects.ANTHROPIC, {"max_tokens": "max_tokens"}),
    "gemini": Gemini(
        dialects.GEMINI,
        _USUAL | {"top_p": "topP", "top_k": "topK", "max_tokens": "maxOutputTokens"},
    ),
}
