"""Each back end's request, as its documentation gives it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple, TypeAlias
from urllib.parse import quote

import simplejson

from notecoder.common.json import Json
from notecoder.generation.backends import dialects, efforts, replies
from notecoder.generation.backends.dialects import Dialect
from notecoder.generation.backends.server import Server
from notecoder.generation.decoding.settings import Decoding

Messages: TypeAlias = Sequence[Mapping[str, str]]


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
    _: KW_ONLY
    #: A pattern of the models that are left at their own temperature, in place of 0.
    never_greedy: str | None = None

    @abstractmethod
    def call(
        self, model: str, server: Server, messages: Messages, schema: Json, decoding: Decoding
    ) -> Call: ...

    @abstractmethod
    def text_of(self, reply: Json) -> str: ...

    def _settings(self, model: str, decoding: Decoding) -> dict[str, Json]:
        values = {name: getattr(decoding, name) for name in self.names}
        if "bias" in values:
            values["bias"] = {str(token): bias for token, bias in decoding.bias.items()} or None
        if values.get("top_p") == 1 and not self.hides_schema:
            del values["top_p"]  # some hosted models refuse it, even at its default
        if not decoding.temperature and self.never_greedy and re.search(self.never_greedy, model):
            del values["temperature"]
        return {self.names[name]: value for name, value in values.items() if value is not None}


@dataclass(frozen=True)
class ChatCompletions(Adapter):
    #: Sent with each request, unless a setting takes its place.
    always: Mapping[str, Json] = field(default_factory=dict)
    as_structured_outputs: bool = False
    effort: Callable[[str], dict[str, Json]] = efforts.for_openai

    def call(
        self, model: str, server: Server, messages: Messages, schema: Json, decoding: Decoding
    ) -> Call:
        named = {"name": "answer", "schema": schema, "strict": True}
        form = (
            {"structured_outputs": {"json": schema}}
            if self.as_structured_outputs
            else {"response_format": {"type": "json_schema", "json_schema": named}}
        )
        body = {"model": model, "messages": messages, **form, **self.always}
        body |= self.effort(server.effort) if server.effort else {}
        return Call(self._path(model, server), {}, body | self._settings(model, decoding))

    def text_of(self, reply: Json) -> str:
        return replies.of_chat_completions(reply)

    def _path(self, model: str, server: Server) -> str:
        return "/chat/completions"


class Azure(ChatCompletions):
    def _path(self, model: str, server: Server) -> str:
        if not server.api_version:
            return "/v1/chat/completions"
        return f"/deployments/{_segment(model)}/chat/completions?api-version={server.api_version}"


class Anthropic(Adapter):
    def call(
        self, model: str, server: Server, messages: Messages, schema: Json, decoding: Decoding
    ) -> Call:
        system, turns = _system_apart(messages)
        effort = efforts.for_anthropic(server.effort) if server.effort else {}
        form = {"format": {"type": "json_schema", "schema": schema}}
        body = {
            **({"system": system} if system else {}),
            "messages": turns,
            **effort,
            "output_config": form | effort.get("output_config", {}),
            **self._settings(model, decoding),
        }
        if server.backend == "vertex":
            path = f"{_publisher(server, 'anthropic')}/models/{_segment(model)}:rawPredict"
            return Call(path, {}, {"anthropic_version": "vertex-2023-10-16"} | body)
        return Call("/messages", {"anthropic-version": "2023-06-01"}, {"model": model} | body)

    def text_of(self, reply: Json) -> str:
        return replies.of_anthropic(reply)


class Gemini(Adapter):
    def call(
        self, model: str, server: Server, messages: Messages, schema: Json, decoding: Decoding
    ) -> Call:
        system, turns = _system_apart(messages)
        form = {"responseMimeType": "application/json", "responseJsonSchema": schema}
        effort = efforts.for_gemini(server.effort, model) if server.effort else {}
        body = {
            **({"systemInstruction": {"parts": [{"text": system}]}} if system else {}),
            "contents": [
                {
                    "role": "model" if turn["role"] == "assistant" else "user",
                    "parts": [{"text": turn["content"]}],
                }
                for turn in turns
            ],
            "generationConfig": form | effort | self._settings(model, decoding),
        }
        owner = _publisher(server, "google") if server.backend == "vertex" else ""
        name = _segment(model.removeprefix("models/"))
        return Call(f"{owner}/models/{name}:generateContent", {}, body)

    def text_of(self, reply: Json) -> str:
        return replies.of_gemini(reply)


class Bedrock(Adapter):
    """Converse, the one API that all of Bedrock's makers share."""

    def call(
        self, model: str, server: Server, messages: Messages, schema: Json, decoding: Decoding
    ) -> Call:
        system, turns = _system_apart(messages)
        effort = efforts.for_bedrock(server.effort) if server.effort else {}
        named = {"name": "answer", "schema": simplejson.dumps(schema)}
        form = {"textFormat": {"type": "json_schema", "structure": {"jsonSchema": named}}}
        body = {
            **({"system": [{"text": system}]} if system else {}),
            "messages": [
                {"role": turn["role"], "content": [{"text": turn["content"]}]} for turn in turns
            ],
            "inferenceConfig": self._settings(model, decoding),
            **effort,
            "outputConfig": form | effort.get("outputConfig", {}),
        }
        return Call(f"/model/{_segment(model)}/converse", {}, body)

    def text_of(self, reply: Json) -> str:
        return replies.of_bedrock(reply)


def _system_apart(messages: Messages) -> tuple[str, Messages]:
    system = "\n\n".join(each["content"] for each in messages if each["role"] == "system")
    return system, [each for each in messages if each["role"] != "system"]


def _segment(name: str) -> str:
    """Vertex puts a model's version after an @."""
    return quote(name, safe="@")


def _publisher(server: Server, name: str) -> str:
    return f"/projects/{server.project}/locations/{server.region}/publishers/{name}"


_USUAL = {name: name for name in ("temperature", "top_p", "seed", "max_tokens")}
_BIAS = {"bias": "logit_bias"}
_OPEN = _USUAL | _BIAS | {"top_k": "top_k"}
_OPENAI = _USUAL | _BIAS | {"max_tokens": "max_completion_tokens"}
_IN_TEMPLATE = efforts.for_chat_template
_ADAPTERS: dict[str, Adapter] = {
    # Its own defaults would cut the odds that a temperature asks for.
    "llama.cpp": ChatCompletions(
        dialects.LLAMA_CPP, _OPEN, True, {"top_k": 0, "min_p": 0}, effort=_IN_TEMPLATE
    ),
    "vllm": ChatCompletions(
        dialects.XGRAMMAR, _OPEN, True, as_structured_outputs=True, effort=_IN_TEMPLATE
    ),
    "sglang": ChatCompletions(dialects.XGRAMMAR, _OPEN, True, effort=_IN_TEMPLATE),
    "ollama": ChatCompletions(dialects.LLAMA_CPP, _USUAL, True),
    "openai": ChatCompletions(dialects.OPENAI, _OPENAI, always={"store": False}),
    # Its older API versions refuse `store`, and it stores nothing unless told to.
    "azure": Azure(dialects.AZURE, _OPENAI),
    # It refuses temperature 0 with any other top_p, which some of its models default to.
    "mistral": ChatCompletions(
        dialects.MISTRAL, _USUAL | {"seed": "random_seed"}, always={"top_p": 1}
    ),
    "anthropic": Anthropic(dialects.ANTHROPIC, {"max_tokens": "max_tokens"}),
    # From Gemini 3 on, Google warns that a low temperature can make the model loop.
    "gemini": Gemini(
        dialects.GEMINI,
        _USUAL | {"top_p": "topP", "top_k": "topK", "max_tokens": "maxOutputTokens"},
        never_greedy=r"gemini-(?![12]\b)",
    ),
    # Models that think may refuse a temperature, and an ARN does not tell which model it is.
    "bedrock": Bedrock(
        dialects.ANTHROPIC,
        {"temperature": "temperature", "top_p": "topP", "max_tokens": "maxTokens"},
        never_greedy=r"anthropic\.|openai\.|^arn:",
    ),
}


def adapter_of(server: Server, model: str) -> Adapter:
    if server.backend == "vertex":
        return _ADAPTERS["anthropic" if model.startswith("claude") else "gemini"]
    return _ADAPTERS[server.backend]
