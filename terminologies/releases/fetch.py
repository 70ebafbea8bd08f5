"""Downloads the releases that need no account. A broken download goes on where it stopped."""

import hashlib
import re
import zipfile
from datetime import date
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import httpx

from notecoder.common.errors import NotecoderError
from notecoder.common.progress import Progress

NAMES = ("rxnorm", "icd10cm", "cvx")
MAX_BYTES = 4 << 30
_ATTEMPTS = 3
_TIMEOUT_SECONDS = 60
_MAX_LISTING_BYTES = 1 << 20
_LINK = re.compile(r"""href=["']([^"']+\.zip)["']""", re.IGNORECASE)
_ICD10CM_PARTS = (re.compile(r"description"), re.compile(r"tab(?:le|ular).*index"))


def urls_of(name: str, today: date) -> list[str]:
    if name == "rxnorm":
        return ["https://download.nlm.nih.gov/rxnorm/RxNorm_full_prescribe_current.zip"]
    if name == "cvx":
        return ["https://www2a.cdc.gov/vaccines/iis/iisstandards/downloads/cvx.txt"]
    if name != "icd10cm":
        raise NotecoderError(
            f"'{name}' cannot be fetched: only {', '.join(NAMES)} need no account. "
            "Download other releases yourself, and run: notecoder terms import PATH"
        )
    # A fiscal year's codes are in force from the October before it.
    year = today.year + (today.month >= 10)
    folder = f"https://ftp.cdc.gov/pub/Health_Statistics/NCHS/Publications/ICD10CM/{year}"
    return [
        f"{folder}/icd10cm-{part}-{year}.zip" for part in ("code-descriptions", "table-and-index")
    ]


def current_urls(name: str, today: date) -> list[str]:
    """The CDC names its ICD-10-CM files anew each year, so its folder's listing is asked first."""
    usual = urls_of(name, today)
    if name != "icd10cm":
        return usual
    listed = _listed(urljoin(usual[0], "."))
    return [
        next((url for file, url in listed.items() if part.search(file)), otherwise)
        for part, otherwise in zip(_ICD10CM_PARTS, usual, strict=True)
    ]


def _listed(folder: str) -> dict[str, str]:
    """The folder's own archives, by their names in lower case. None, if it cannot be read."""
    page = b""
    try:
        with httpx.stream("GET", folder, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as answer:
            for block in answer.raise_for_status().iter_bytes():
                if len(page := page + block) > _MAX_LISTING_BYTES:
                    break
        urls = [urljoin(folder, link) for link in _LINK.findall(page.decode(errors="replace"))]
    except (httpx.HTTPError, ValueError):
        return {}
    files = {
        unquote(url.removeprefix(folder)).lower(): url for url in urls if url.startswith(folder)
    }
    return {file: url for file, url in sorted(files.items()) if "addend" not in file}


def without_secrets(url: str) -> str:
    # What stands before an @ is a password.
    return re.sub(r"//[^/]*@", "//", url).partition("?")[0]


def download(
    url: str, parent: Path, progress: Progress, offline: str = "notecoder terms import PATH"
) -> Path:
    """The file lies in a folder of its own, which the caller removes when it is done with it.

    `offline` is the command that takes a file which was downloaded elsewhere.
    """
    folder = parent / hashlib.sha256(url.encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    name = re.sub(r"[^\w.-]", "_", unquote(urlsplit(url).path).rpartition("/")[2]).lstrip(".")
    target = folder / (name or "download")
    shown = without_secrets(url)
    cause = ""
    for _ in range(_ATTEMPTS):
        try:
            if target.exists() or _continue(url, shown, target, progress):
                return _with_suffix(target)
            cause = "the server sent another part than the one asked for"
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):
            raise NotecoderError(f"{shown}: not an http or https URL.") from None
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
    raise NotecoderError(
        f"{shown}: the download failed ({cause}). Run the command again to go on where it stopped. "
        f"Behind a firewall, download the file elsewhere and run: {offline}"
    )


def _with_suffix(target: Path) -> Path:
    """Archives are known by their names, and a mirror's address may give none."""
    unnamed = target.suffix.lower() != ".zip" and zipfile.is_zipfile(target)
    return target.replace(target.with_name(f"{target.name}.zip")) if unnamed else target


def _continue(url: str, shown: str, target: Path, progress: Progress) -> bool:
    partial, marker = target.with_name(".partial"), target.with_name(".validator")
    # Without a validator, a publisher's new file could be joined to the start of its old one.
    validator = marker.read_text(encoding="utf-8") if marker.exists() and partial.exists() else ""
    start = partial.stat().st_size if validator else 0
    headers = {"Accept-Encoding": "identity"}
    headers |= {"Range": f"bytes={start}-", "If-Range": validator} if start else {}
    with httpx.stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=_TIMEOUT_SECONDS
    ) as response:
        status = response.status_code
        if status == httpx.codes.OK:
            start = 0
            tag = response.headers.get("ETag", "W/")
            validator = response.headers.get("Last-Modified", "") if tag.startswith("W/") else tag
        elif status not in (
            httpx.codes.PARTIAL_CONTENT,
            httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE,
        ):
            raise NotecoderError(
                f"{shown}: the server answered {status} {response.reason_phrase}. "
                "If the file has moved, name its address with --url."
            )
        elif not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
            partial.unlink(missing_ok=True)
            return False
        length = response.headers.get("Content-Length", "")
        total = start + int(length) if length.isdecimal() else None
        with partial.open("ab" if start else "wb") as file:
            marker.write_text(validator, encoding="utf-8")
            for block in response.iter_bytes():
                if file.tell() > MAX_BYTES:
                    raise NotecoderError(f"{shown}: larger than {MAX_BYTES >> 30} GB.")
                file.write(block)
                progress(f"Downloading {target.name}", file.tell(), total)
    partial.replace(target)
    return True
