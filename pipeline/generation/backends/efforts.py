"""Each API's way to say how long a model may think."""

import re

from notecoder.common.json import Json

EFFORTS = ("none", "minimal", "low", "medium", "high")
#: Gemini 2.5 takes tokens, and refuses a level.
_GEMINI_BUDGETS = dict(zip(EFFORTS, (0, 512, 1024, 8192, 24_576), strict=True))
_NO_THINKING = {"thinking": {"type": "disabled"}}


def for_openai(effort: str) -> dict[str, Json]:
    return {"reasoning_effort": effort}


def for_chat_template(effort: str) -> dict[str, Json]:
    """Qwen3's template has a switch, and gpt-oss's has three levels."""
    if effort == "none":
        return {"chat_template_kwargs": {"enable_thinking": False}}
    level = for_openai(_from_low(effort))
    return level | {"chat_template_kwargs": {"enable_thinking": True} | level}


def for_anthropic(effort: str) -> dict[str, Json]:
    return _NO_THINKING if effort == "none" else {"output_config": {"effort": _from_low(effort)}}


def for_bedrock(effort: str) -> dict[str, Json]:
    if effort == "none":
        return {"additionalModelRequestFields": _NO_THINKING}
    return {"outputConfig": {"effort": _from_low(effort)}}


def for_gemini(effort: str, model: str) -> dict[str, Json]:
    if re.search(r"gemini-2\b", model):
        return {"thinkingConfig": {"thinkingBudget": _GEMINI_BUDGETS[effort]}}
    # Later models cannot stop thinking.
    return {"thinkingConfig": {"thinkingLevel": "MINIMAL" if effort == "none" else effort.upper()}}


def _from_low(effort: str) -> str:
    return "low" if effort == "minimal" else effort
