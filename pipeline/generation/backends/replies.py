"""Takes the answer's text from each API's reply, or says why there is none."""

from notecoder.common.json import Json
from notecoder.generation.constraints.reading import AnswerError

REFUSED = "The model, or its host's filter, refused to answer."
_CUT_SHORT = "The answer was cut short by max_tokens or the model's context, so it is not whole."
_THOUGHT_OUT = (
    "The answer was cut short, as the model spent its tokens on thinking. "
    "Lower the effort, or raise max_tokens."
)
_UNFINISHED = "The server did not finish the answer."
_GEMINI_FILTERS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR")
_REFUSALS = ("refusal", "guardrail_intervened", "content_filtered")


class ThinkingError(AnswerError):
    """Thinking counts against the token limit, so a larger one may leave room for the answer."""


def of_chat_completions(reply: Json) -> str:
    choice = reply["choices"][0]
    message, reason = choice["message"], choice["finish_reason"]
    if message.get("refusal") or reason == "content_filter":
        raise AnswerError(REFUSED)
    if reason == "length":
        details = (reply.get("usage") or {}).get("completion_tokens_details") or {}
        thoughts = message.get("reasoning") or message.get("reasoning_content")
        # Tokens that went into no text went into thinking, though a server may not show it.
        content = message.get("content") or None
        raise _out_of_tokens(
            details.get("reasoning_tokens") or thoughts or not isinstance(content, str)
        )
    if reason != "stop":
        raise AnswerError(_CUT_SHORT if reason == "model_length" else _UNFINISHED)
    content = message["content"]
    # Mistral's reasoning models give a list of thoughts and texts.
    return content if isinstance(content, str) else _texts(content)


def of_anthropic(reply: Json) -> str:
    blocks = reply.get("content", ())
    _check_stop(reply["stop_reason"], any("thinking" in block["type"] for block in blocks))
    return _texts(reply["content"])


def of_bedrock(reply: Json) -> str:
    blocks = reply.get("output", {}).get("message", {}).get("content", ())
    _check_stop(reply["stopReason"], any("reasoningContent" in block for block in blocks))
    return "".join(block.get("text", "") for block in blocks)


def of_gemini(reply: Json) -> str:
    if reply.get("promptFeedback", {}).get("blockReason"):
        raise AnswerError(REFUSED)
    candidate = reply["candidates"][0]
    if (reason := candidate["finishReason"]) == "MAX_TOKENS":
        raise _out_of_tokens(reply.get("usageMetadata", {}).get("thoughtsTokenCount"))
    if reason != "STOP":
        raise AnswerError(REFUSED if reason in _GEMINI_FILTERS else _UNFINISHED)
    parts = candidate["content"]["parts"]
    return "".join(part.get("text", "") for part in parts if not part.get("thought"))


def _check_stop(reason: str, has_thought: bool) -> None:
    """Bedrock's reasons are Anthropic's, and a few more."""
    if reason == "max_tokens":
        raise _out_of_tokens(has_thought)
    if reason == "model_context_window_exceeded":
        raise AnswerError(_CUT_SHORT)
    if reason != "end_turn":
        raise AnswerError(REFUSED if reason in _REFUSALS else _UNFINISHED)


def _out_of_tokens(has_thought: object) -> AnswerError:
    return ThinkingError(_THOUGHT_OUT) if has_thought else AnswerError(_CUT_SHORT)


def _texts(blocks: Json) -> str:
    return "".join(block["text"] for block in blocks if block["type"] == "text")
