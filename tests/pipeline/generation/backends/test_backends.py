"""Requests and replies as each back end documents them. No provider's own server is used."""

import json
import re
from decimal import Decimal
from typing import Annotated, Literal

import jsonschema
import pydantic
import pytest

from notecoder import NotecoderError
from notecoder.generation import (
    Choice,
    Code,
    Copy,
    Decoding,
    Engine,
    JsonSchema,
    Lark,
    Profile,
    Regex,
    Server,
    Terms,
)
from notecoder.generation.backends.server import BACKENDS, key_of
from notecoder.generation.constraints.reading import AnswerError
from notecoder.generation.constraints.schemas import subschemas
from support.processes import free_port
from support.scripted import SILENCE, Reply, completion, scripted

SECRET = "Zebedee"
NOTE = f"{SECRET} takes aspirin\n81.0 mg."


def message(value, reason="end_turn"):
    text = {"type": "text", "text": json.dumps({"answer": value})}
    return Reply({"content": [{"type": "thinking", "thinking": "."}, text], "stop_reason": reason})


def candidate(value, reason="STOP"):
    parts = [{"text": ".", "thought": True}, {"text": json.dumps({"answer": value})}]
    return Reply({"candidates": [{"content": {"parts": parts}, "finishReason": reason}]})


def converse(value, reason="end_turn"):
    content = [{"reasoningContent": {}}, {"text": json.dumps({"answer": value})}]
    return Reply({"output": {"message": {"content": content}}, "stopReason": reason})


def with_fields(reply, **fields):
    return Reply(reply.body | fields)


def schema_in(body):
    if "outputConfig" in body:
        return json.loads(body["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"])
    if "generationConfig" in body:
        return body["generationConfig"]["responseJsonSchema"]
    if "output_config" in body:
        return body["output_config"]["format"]["schema"]
    if "structured_outputs" in body:
        return body["structured_outputs"]["json"]
    return body["response_format"]["json_schema"]["schema"]


REPLIES = dict.fromkeys(BACKENDS, completion) | {"anthropic": message, "gemini": candidate}
REPLIES |= {"bedrock": converse, "vertex": candidate}
PLACES = {"bedrock": {"region": "eu-west-2"}, "vertex": {"region": "eu", "project": "p"}}


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr("time.sleep", asked.append)
    return asked


@pytest.fixture
def ask(home, waits):
    def run(backend, constraint, *replies, decoding=Decoding(), model="m/1", **options):  # noqa: B008
        options |= PLACES.get(backend, {})
        with scripted(*replies) as (url, run.seen):
            engine = Engine(model, server=Server(backend, url, api_key="k", **options), home=home)
            return engine.generate(NOTE, constraint, decoding)

    return run


class Order(pydantic.BaseModel):
    quote: Annotated[str, Copy()]
    dose: Annotated[Decimal, Copy(pattern=r"[\d.]+")]
    drug: Annotated[str, Code("rxnorm")]
    who: Annotated[int, Choice({"another": 0, SECRET: 7})]
    word: Annotated[str, Terms([SECRET, "other"])]
    times: int = pydantic.Field(1, ge=1, le=4)
    pair: tuple[int, bool] = (0, False)
    earlier: "Order | None" = None


WRITTEN = {"quote": "aspirin 81.0", "dose": "81.0", "drug": "Aspirin", "who": 2, "word": SECRET}


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_typed_value_comes_back_and_no_schema_holds_the_note(ask, catalog, backend):
    order = ask(backend, Order, REPLIES[backend](WRITTEN | {"times": None}))
    assert (order.quote, str(order.dose)) == ("aspirin\n81.0", "81.0")
    assert (order.who, order.times) == (7, 1)
    assert catalog.store("rxnorm").lookup(order.drug).display == "aspirin"
    [(path, headers, body)] = ask.seen
    assert not re.search(f"{SECRET}|81|aspirin|x-slot", json.dumps(schema_in(body)))
    assert f'2. \\"{SECRET}\\"' in json.dumps(body)
    jsonschema.Draft202012Validator.check_schema(schema_in(body))
    usual = ("/v1/chat/completions", "authorization", "Bearer k")
    route, header, key = {
        "anthropic": ("/v1/messages", "x-api-key", "k"),
        "gemini": ("/v1beta/models/m%2F1:generateContent", "x-goog-api-key", "k"),
        "azure": ("/openai/v1/chat/completions", "api-key", "k"),
        "bedrock": ("/model/m%2F1/converse", *usual[1:]),
        "vertex": (
            "/v1/projects/p/locations/eu/publishers/google/models/m%2F1:generateContent",
            *usual[1:],
        ),
    }.get(backend, usual)
    assert (path, headers[header]) == (route, key)
    assert ("structured_outputs" in body) == (backend == "vllm")


def test_openai_gets_every_key_as_required_and_stores_nothing(ask):
    ask("openai", Order, completion(WRITTEN))
    body = ask.seen[0].body
    for each in (each for each in subschemas(schema_in(body)) if "properties" in each):
        assert (each["required"], each["additionalProperties"]) == ([*each["properties"]], False)
    assert (body["store"], body["max_completion_tokens"]) == (False, 4000)


def test_anthropic_gets_no_recursion_and_no_bounds(ask):
    ask("anthropic", Order, message(WRITTEN))
    assert not re.search("earlier|maximum|oneOf|prefixItems", json.dumps(ask.seen[0].body))


@pytest.mark.parametrize(
    ("constraint", "written", "cause"),
    [
        (Order, WRITTEN | {"quote": f"{SECRET} took"}, "or text at /quote"),
        (Order, WRITTEN | {"quote": "1.0 mg"}, "or text at /quote"),
        (Order, WRITTEN | {"drug": f"{SECRET}mab"}, "or text at /drug"),
        (Order, WRITTEN | {"who": 0}, "at /who"),
        (Order, WRITTEN | {"who": True}, "at /who"),
        (Order, WRITTEN | {"times": 9}, '"maximum" at /times'),
        (Order, [SECRET], '"type"'),
        (Regex(r"\d+"), "12\n", "does not fit the grammar"),
        (Lark('start: "(" start ")" | "x"'), "((x)", "does not fit the grammar"),
        (Profile("Condition"), {"resourceType": "Condition", "note": SECRET}, "answer breaks"),
    ],
)
def test_an_answer_is_checked_again_and_never_quoted(ask, constraint, written, cause):
    with pytest.raises(NotecoderError, match=re.escape(cause)) as caught:
        ask("llama.cpp", constraint, completion(written))
    assert SECRET not in str(caught.value)


def test_a_profile_gets_its_codes_from_terms(ask):
    written = {
        "resourceType": "Condition",
        "severity": None,
        "clinicalStatus": {"coding": ["Remission"]},
        "subject": {"reference": "Patient/1"},
    }
    resource = ask("gemini", Profile("Condition"), candidate(written))
    [coding] = resource["clinicalStatus"]["coding"]
    assert (coding["code"], "severity" in resource) == ("remission", False)


def test_a_grammars_text_comes_back(ask):
    assert ask("ollama", Lark('start: "(" start ")" | "x"'), completion("((x))")) == "((x))"


@pytest.mark.parametrize(
    ("backend", "constraint", "cause"),
    [
        ("openai", JsonSchema({"enum": list(range(1001))}), "1,001 enum values, and openai takes"),
        ("openai", dict[str, int], "no object of any keys"),
        ("anthropic", Profile("Condition"), "anthropic takes"),
        ("anthropic", JsonSchema({"type": "array", "items": {"$ref": "#"}}), "must hold itself"),
    ],
)
def test_a_schema_past_a_limit_is_not_sent(ask, backend, constraint, cause):
    with pytest.raises(NotecoderError, match=cause):
        ask(backend, constraint, completion(1))
    assert not ask.seen


@pytest.mark.parametrize(
    ("backend", "reply", "cause"),
    [
        ("openai", completion(True, refusal=SECRET, content=None), "refused"),
        ("openai", completion(True, "content_filter"), "refused"),
        ("anthropic", message(True, "refusal"), "refused"),
        ("gemini", candidate(True, "SPII"), "refused"),
        ("gemini", Reply({"promptFeedback": {"blockReason": "SAFETY"}}), "refused"),
        ("vllm", completion(True, "length"), "cut short"),
        ("mistral", completion(True, "model_length"), "cut short"),
        ("anthropic", with_fields(message(True, "max_tokens"), content=[]), "cut short"),
        ("anthropic", message(True, "model_context_window_exceeded"), "cut short"),
        ("azure", Reply({"error": {"code": "content_filter", "message": SECRET}}, 400), "refused"),
        ("bedrock", converse(True, "guardrail_intervened"), "refused"),
        ("bedrock", converse(True, "malformed_model_output"), "did not finish"),
        ("bedrock", Reply({"message": SECRET}, 403, [("x-amzn-ErrorType", "Denied:x")]), "Denied"),
        ("bedrock", Reply({}, 307, [("Location", "/elsewhere")]), "not followed"),
        ("bedrock", completion(True), "another API"),
        ("gemini", candidate(True, "MAX_TOKENS"), "cut short"),
        ("sglang", completion(True, "abort"), "did not finish"),
        ("ollama", completion(True, content=SECRET), "not JSON"),
        ("ollama", completion(True, content='{"answer": "\\ud800"}'), "not JSON"),
        ("ollama", message(True), "another API"),
        ("openai", Reply({"error": {"code": "insufficient_quota"}}, 429), "insufficient_quota"),
        ("openai", Reply({"error": {"message": SECRET}}, 400), "answered 400"),
        ("anthropic", Reply({"error": {"type": "authentication_error"}}, 401), "Check the key"),
        ("anthropic", Reply({}, 500, [("x-should-retry", "false")]), "answered 500"),
        ("mistral", Reply({}, 429, [("Retry-After", "3600")]), "rate limit"),
        ("vllm", Reply({}, 307, [("Location", "/elsewhere")]), "not followed"),
    ],
)
def test_what_will_not_pass_is_told_at_once(ask, backend, reply, cause):
    with pytest.raises(NotecoderError, match=cause) as caught:
        ask(backend, bool, reply)
    assert len(ask.seen) == 1
    assert SECRET not in str(caught.value)


def test_a_rate_limit_is_waited_out(ask, waits):
    limited = Reply({"error": {"details": [{"retryDelay": "7s"}]}}, 429)
    replies = Reply({}, 429, [("Retry-After", "3")]), limited, Reply({}, 529), candidate(True)
    assert ask("gemini", bool, *replies) is True
    assert waits[:2] == [3, 7]
    assert 1.5 <= waits[2] <= 2


def test_tries_come_to_an_end(ask, waits):
    with pytest.raises(NotecoderError, match="answered 503"):
        ask("vllm", bool, Reply({}, 503))
    assert len(ask.seen) == 5
    with pytest.raises(NotecoderError, match=r"no answer in 0\.2 seconds"):
        ask("vllm", bool, SILENCE, timeout=0.2)
    with pytest.raises(NotecoderError, match="cannot be reached"):
        Engine("m", server=Server("vllm", f"http://127.0.0.1:{free_port()}")).generate("a", bool)


def test_a_model_that_takes_no_temperature_runs_without(ask):
    assert ask("openai", bool, Reply({"error": {"param": "temperature"}}, 400), completion(True))
    assert ["temperature" in each.body for each in ask.seen] == [True, False]


USED = {"completion_tokens_details": {"reasoning_tokens": 3990}}
THOUGHT_OUT = [
    ("openai", with_fields(completion(True, "length"), usage=USED)),
    ("azure", completion(True, "length", content="")),
    ("ollama", completion(True, "length", reasoning=SECRET)),
    ("sglang", completion(True, "length", reasoning_content=SECRET)),
    ("mistral", completion(True, "length", content=[{"type": "thinking"}])),
    ("anthropic", message(True, "max_tokens")),
    ("gemini", with_fields(candidate(True, "MAX_TOKENS"), usageMetadata={"thoughtsTokenCount": 9})),
    ("bedrock", converse(True, "max_tokens")),
]


@pytest.mark.parametrize(("backend", "thought_out"), THOUGHT_OUT)
def test_thinking_that_uses_up_the_limit_gets_a_larger_one(ask, backend, thought_out):
    assert ask(backend, bool, thought_out, REPLIES[backend](False)) is False
    first, second = (json.dumps(each.body) for each in ask.seen)
    assert second == first.replace(": 4000", ": 16000") != first


@pytest.mark.parametrize("second", [message(True, "max_tokens"), Reply({}, 400)])
def test_the_larger_limit_is_tried_once(ask, second):
    with pytest.raises(AnswerError, match="Lower the effort"):
        ask("anthropic", bool, message(True, "max_tokens"), second)
    assert len(ask.seen) == 2


@pytest.mark.parametrize(
    ("backend", "model", "effort", "sent"),
    [
        ("openai", "m", "low", '"reasoning_effort": "low"'),
        ("ollama", "m", "none", '"reasoning_effort": "none"'),
        ("vllm", "m", "none", '"chat_template_kwargs": {"enable_thinking": false}'),
        ("llama.cpp", "m", "high", '{"enable_thinking": true, "reasoning_effort": "high"}'),
        ("anthropic", "m", "none", '"thinking": {"type": "disabled"}'),
        ("anthropic", "m", "minimal", '}, "effort": "low"}'),
        ("bedrock", "m", "medium", '}, "effort": "medium"}'),
        ("gemini", "gemini-2.5-flash", "none", '"thinkingConfig": {"thinkingBudget": 0}'),
        ("vertex", "gemini-3-pro", "low", '"thinkingConfig": {"thinkingLevel": "LOW"}'),
    ],
)
def test_an_effort_is_sent_only_when_it_is_given(ask, backend, model, effort, sent):
    ask(backend, bool, REPLIES[backend](True), model=model, effort=effort)
    assert sent in json.dumps(ask.seen[0].body)
    assert schema_in(ask.seen[0].body)
    ask(backend, bool, REPLIES[backend](True), model=model)
    assert not re.search("effort|thinking", json.dumps(ask.seen[0].body))


@pytest.mark.parametrize(
    ("backend", "model", "temperature", "sent"),
    [
        ("gemini", "gemini-2.5-pro", 0, '"temperature": 0'),
        ("gemini", "gemini-3.5-flash", 0, None),
        ("vertex", "gemini-flash-latest", 0, None),
        ("gemini", "gemini-3.5-flash", 0.5, '"temperature": 0.5'),
        ("bedrock", "eu.anthropic.claude", 0, None),
        ("bedrock", "qwen.qwen3", 0, '"temperature": 0'),
    ],
)
def test_some_models_keep_their_own_temperature(ask, backend, model, temperature, sent):
    decoding = Decoding(temperature=temperature)
    ask(backend, bool, REPLIES[backend](True), model=model, decoding=decoding)
    found = re.search(r'"temperature": [\d.]+', json.dumps(ask.seen[0].body))
    assert (found and found[0]) == sent


def test_mistral_is_greedy_with_a_top_p_of_1(ask):
    ask("mistral", bool, completion(True))
    assert (ask.seen[0].body["temperature"], ask.seen[0].body["top_p"]) == (0, 1)


class Drug(pydantic.BaseModel):
    quote: Annotated[str, Copy()]
    status: Literal["active", "stopped"]


class Visit(pydantic.BaseModel):
    quote: Annotated[str, Copy()]
    who: Annotated[int, Choice({"another": 0, SECRET: 7})]
    facts: "list[Drug | Visit]" = []


@pytest.mark.parametrize("backend", ["openai", "azure"])
def test_a_unions_objects_each_start_with_another_key(ask, backend):
    drug = {"x_option_1": {"quote": "aspirin", "status": "active"}}
    written = {"x_option_2": {"quote": SECRET, "who": 2, "facts": [drug]}}
    found = ask(backend, Drug | Visit | None, completion(written))
    assert found == Visit(quote=SECRET, who=7, facts=[Drug(quote="aspirin", status="active")])
    schema = schema_in(ask.seen[0].body)
    jsonschema.validate({"answer": written}, schema)
    assert not jsonschema.Draft202012Validator(schema).is_valid({"answer": drug["x_option_1"]})


def test_no_union_stands_beside_properties(ask):
    options = [{"required": ["a"]}, {"properties": {"b": Choice(["x", "y"])}, "required": ["b"]}]
    either = JsonSchema({"properties": {"a": {"type": "integer"}}, "anyOf": options})
    assert ask("anthropic", either, message({"b": 2})) == {"b": "y"}
    sent = schema_in(ask.seen[0].body)
    assert "anyOf" not in json.dumps(sent)
    jsonschema.validate({"answer": {"b": 2}}, sent)
    with pytest.raises(NotecoderError, match="answer breaks"):
        ask("anthropic", either, message({}))


def test_azure_gets_no_bounds(ask):
    ask("azure", Order, completion(WRITTEN))
    assert not re.search("maximum|minItems|store", json.dumps(ask.seen[0].body))


UNITS = JsonSchema({"anyOf": [{"const": "mg"}, {"const": "Mg"}, {"enum": ["mL"]}]})


def test_an_enums_case_is_put_back_where_only_one_value_can_be_meant(ask):
    [found] = ask("anthropic", list[Drug | None], message([{"quote": SECRET, "status": "Active"}]))
    assert found.status == "active"
    assert [ask("anthropic", UNITS, message(each)) for each in ("Mg", "ML")] == ["Mg", "mL"]
    for constraint in (UNITS, Literal["mg", "Mg"]):
        with pytest.raises(NotecoderError, match="answer breaks"):
            ask("anthropic", constraint, message("MG"))


def test_settings_are_sent_or_refused(ask):
    decoding = Decoding(temperature=0.5, top_p=0.9, seed=3, scratchpad=50, max_tokens=100)
    ask("mistral", bool, completion(True), decoding=decoding)
    body = ask.seen[0].body
    sent = [body[name] for name in ("temperature", "top_p", "random_seed", "max_tokens")]
    assert sent == [0.5, 0.9, 3, 150]
    assert list(schema_in(body)["properties"]) == ["explanation", "answer"]
    for backend, lacking in (("vllm", Decoding(beams=2)), ("anthropic", decoding)):
        with pytest.raises(NotecoderError, match="has no setting for"):
            ask(backend, bool, completion(True), decoding=lacking)


@pytest.mark.parametrize(
    ("backend", "url"),
    [("openai", None), ("vllm", "http://192.0.2.1"), ("vllm", "http://localhost.example.org")],
)
def test_another_machine_needs_leave(backend, url):
    with pytest.raises(NotecoderError, match="--allow-remote"):
        Server(backend, url)
    assert Server(backend, url, allow_remote=True).url == url


def test_so_does_a_model_that_ollama_runs_elsewhere():
    with pytest.raises(NotecoderError, match="--allow-remote"):
        Engine("large:120b-cloud", server=Server("ollama"))


@pytest.mark.parametrize("url", ["127.0.0.1:8080", "http://a:pw@127.0.0.1", "http://[", "ftp://a"])
def test_a_bad_url_is_not_repeated(url):
    with pytest.raises(NotecoderError, match="as a URL such as") as caught:
        Server("vllm", url)
    assert "pw" not in str(caught.value)


def test_a_providers_key_goes_only_to_that_provider(monkeypatch):
    monkeypatch.delenv("NOTECODER_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    assert key_of(Server("openai", allow_remote=True)) == "theirs"
    assert key_of(Server("openai", "http://127.0.0.1:9")) == ""
    assert "mine" not in repr(Server("vllm", api_key="mine"))


def test_a_proxy_in_the_environment_gets_no_note(ask, monkeypatch):
    with scripted(completion(False)) as (proxy, taken):
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, proxy)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert ask("vllm", bool, completion(True)) is True
    assert not taken
