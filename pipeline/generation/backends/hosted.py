"""Answers from a model behind a server. Each is checked here, whatever the server promises."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.generation.answers import Answer, Task
from notecoder.generation.backends.adapters import Messages
from notecoder.generation.backends.batches import or_error
from notecoder.generation.backends.client import Client, with_more
from notecoder.generation.backends.server import Server, base_of
from notecoder.generation.constraints.forms import Form
from notecoder.generation.constraints.reading import AnswerError, Reader, check_text
from notecoder.generation.constraints.schemas import SLOT, with_children, without_definitions
from notecoder.generation.decoding.settings import MOST_TOKENS, Decoding

REQUESTS_IN_FLIGHT = 4
#: Anthropic may refuse a schema that asks for "reasoning", as a try to extract its thoughts.
_SCRATCHPAD = "explanation"


class HostedWriter:
    model = None

    def __init__(self, server: Server, model: str) -> None:
        self._client = Client(server, model)
        self._about = {"name": model, "backend": server.backend, "server": base_of(server)}
        self._about |= {"effort": server.effort} if server.effort else {}

    def check_settings(self, decoding: Decoding) -> None:
        self._client.check_settings(decoding)

    def about(self) -> dict[str, str | None]:
        return {**self._about, "revision": None, "device": None}

    def write(
        self, tasks: Sequence[Task], decoding: Decoding
    ) -> list[Answer[Any] | NotecoderError]:
        seen = Counter[str]()
        budget = min(decoding.max_tokens + decoding.scratchpad, MOST_TOKENS)

        def ask(row: tuple[Task, int]) -> Json:
            # Copies of one prompt are asked for as samples, so each gets a seed of its own.
            own = replace(decoding, seed=decoding.seed + row[1], max_tokens=budget)
            return self._client.ask(*_question(row[0], decoding), own)

        rows = []
        for task in tasks:
            rows.append((task, seen[key := repr(task.prompt)]))
            seen[key] += 1
        pool = ThreadPoolExecutor(REQUESTS_IN_FLIGHT)
        try:
            written = list(pool.map(partial(or_error, ask), rows))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return [
            each if isinstance(each, NotecoderError) else or_error(partial(_read, task.form), each)
            for task, each in zip(tasks, written, strict=True)
        ]


def _question(task: Task, decoding: Decoding) -> tuple[Messages, Json]:
    """Users' options and texts go in the message. The schema only points at them."""
    prompt, form = task
    messages: Messages = (
        [{"role": "user", "content": prompt}]
        if isinstance(prompt, str)
        else [{"role": each["role"], "content": each["content"]} for each in prompt]
    )
    places, lists = {}, 0
    for name, filler in form.fillers.items():
        places[name] = place = filler.schema()
        if listing := filler.listing():
            lists += 1
            place["description"] += f" See list {lists}."
            messages = with_more(messages, f"List {lists}:\n{listing}")
    if form.lark:
        messages = with_more(messages, f"The answer must fit this Lark grammar:\n{form.lark}")

    def placed(schema: Json) -> Json:
        if not (isinstance(schema, dict) and SLOT in schema):
            return with_children(schema, placed)
        place = places[schema[SLOT]]
        texts = filter(None, (schema.get("description"), place["description"]))
        return place | {"description": " ".join(texts)}

    schema = form.schema()
    definitions = {name: placed(each) for name, each in schema["$defs"].items()}
    # Most back ends take only an object at the top.
    keys = {_SCRATCHPAD: {"type": "string"}} if decoding.scratchpad else {}
    keys["answer"] = placed(without_definitions(schema))
    top = {"type": "object", "properties": keys, "required": list(keys), "$defs": definitions}
    return messages, top | {"additionalProperties": False}


def _read(form: Form, written: Json) -> Answer[Any]:
    if not (isinstance(written, dict) and "answer" in written):
        raise AnswerError("The model's answer is not of the schema that was sent.")
    try:
        value = Reader(form.schema(), form.fillers).read(written["answer"])
    except RecursionError:
        raise AnswerError("The model's answer nests too deep to check.") from None
    if form.lark:
        check_text(form.lark, value)
    return Answer(value=form.typed(value), scratchpad=str(written.get(_SCRATCHPAD, "")))
