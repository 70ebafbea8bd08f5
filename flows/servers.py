"""Points Prefect at a command's server."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from prefect.client.orchestration import get_client
from prefect.settings import PREFECT_API_URL, temporary_settings

from notecoder.common.errors import NotecoderError
from notecoder.sources.walk import shown


@contextmanager
def using(api_url: str) -> Iterator[None]:
    with temporary_settings({PREFECT_API_URL: api_url}):
        with get_client(sync_client=True) as client:
            try:
                client.hello().raise_for_status()
            except (httpx.HTTPError, httpx.InvalidURL):
                raise NotecoderError(
                    f"{shown(api_url)}: no Prefect server answers there, or it needs "
                    "PREFECT_API_KEY or PREFECT_API_AUTH_STRING. Its URL ends in /api."
                ) from None
        yield
