"""Each export, in an engine that we did not write."""

import json

import simplejson

from notecoder.profiles.definitions.key_order import in_order
from notecoder.profiles.export.dialects import GbnfWriter, LarkWriter
from notecoder.profiles.export.json_schema import to_json_schema

_BYTES = [bytes([each]) for each in range(256)]


def compact(value):
    return simplejson.dumps(in_order(value), separators=(",", ":"), ensure_ascii=False)


def json_schema(grammar):
    from jsonschema import Draft202012Validator

    schema = json.loads(simplejson.dumps(to_json_schema(grammar)))
    validator = Draft202012Validator(schema)
    return lambda value: validator.is_valid(json.loads(compact(value)))


class _ByteTokenizer:
    tokens = (*_BYTES, b"<end>")
    eos_token_id, bos_token_id, special_token_ids = 256, None, (256,)

    def __call__(self, text):
        return list(text if isinstance(text, bytes) else text.encode())


def llguidance(grammar):
    from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper

    tokenizer = LLTokenizer(TokenizerWrapper(_ByteTokenizer()))
    fresh = LLMatcher(tokenizer, LarkWriter(grammar).write(), log_level=0)
    assert not fresh.is_error(), fresh.get_error()[:2000]

    def accepts(value):
        matcher, text = fresh.deep_copy(), list(compact(value).encode())
        return matcher.try_consume_tokens(text) == len(text) and matcher.is_accepting()

    return accepts


def xgrammar(grammar):
    from xgrammar import GrammarCompiler, GrammarMatcher, TokenizerInfo

    compiler = GrammarCompiler(TokenizerInfo([]), cache_enabled=False)
    compiled = compiler.compile_grammar(GbnfWriter(grammar).write())

    def accepts(value):
        matcher = GrammarMatcher(compiled, terminate_without_stop_token=True)
        return matcher.accept_string(compact(value)) and matcher.is_terminated()

    return accepts


ENGINES = {"JSON Schema": json_schema, "llguidance": llguidance, "XGrammar": xgrammar}
