"""How long to wait before a request is made again."""

import email.utils
import re
import time
from contextlib import suppress

import httpx
from tenacity import wait_exponential, wait_random_exponential
from tenacity.wait import wait_base


def backoff(first: float) -> wait_base:
    """It doubles each time. Its last quarter is random, so clients do not all return at once."""
    return wait_exponential(0.75 * first) + wait_random_exponential(0.25 * first)


def asked_wait(reply: httpx.Response) -> float | None:
    """From Retry-After, as seconds or a date, or from Gemini's RetryInfo."""
    after = reply.headers.get("retry-after", "")
    if delay := re.search(r'"retryDelay"\s*:\s*"([\d.]+)s"', reply.text):
        after = after or delay[1]
    if re.fullmatch(r"\d+(\.\d+)?", after):
        return float(after)
    with suppress(ValueError):
        return max(0.0, email.utils.parsedate_to_datetime(after).timestamp() - time.time())
    return None
