"""Gets a package and those that it depends on from a FHIR package registry."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import httpx

from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.common.progress import Progress
from notecoder.profiles.packages.installed import NAME, VERSION, Package, Packages
from notecoder.terminologies.releases.fetch import download, without_secrets
from notecoder.terminologies.stores.registry import version_fits, version_key

MAX_PACKAGES = 200
_TIMEOUT_SECONDS = 60
_OFFLINE = "notecoder profiles import PATH"


def fetch(
    name: str, version: str | None, registry: str, home: Path, progress: Progress
) -> Iterator[tuple[Package | NotecoderError, bool]]:
    """Each package, with whether it is new here. A dependency that fails costs no other."""
    packages, pending = Packages(home), [(name, version)]
    for count, wanted in enumerate(pending):
        if count == MAX_PACKAGES:
            raise NotecoderError(f"{name} depends on more than {MAX_PACKAGES} packages.")
        try:
            known = packages.find(*wanted) if wanted[1] else None
            package = known or _download(*wanted, registry.rstrip("/"), home, progress)
        except NotecoderError as error:
            if not count:
                raise
            yield error, False
            continue
        yield package, not known
        pending += [each for each in package.dependencies.items() if each not in pending]


def _download(
    name: str, version: str | None, registry: str, home: Path, progress: Progress
) -> Package:
    if not (re.fullmatch(NAME, name) and re.fullmatch(VERSION, (version or "x").replace("*", "x"))):
        raise NotecoderError(f"{name}@{version}: give a package as NAME@VERSION.")
    version, checksum = _listed(name, version, registry)
    # The list's own link to the file may lead to a host that the user did not name.
    file = download(
        f"{registry}/{name}/{version}", home / "cache" / "downloads", progress, _OFFLINE
    )
    try:
        with file.open("rb") as content:
            if checksum not in (None, hashlib.file_digest(content, "sha1").hexdigest()):
                raise NotecoderError(
                    f"{name}@{version}: the download fails the registry's checksum."
                )
        archive = file.rename(file.with_name(f"{name}.tgz"))
        sent = Packages(home).read(archive)
        if (sent.name, sent.version) != (name, version):
            raise NotecoderError(f"{name}@{version}: the registry sent another package, {sent}.")
        return Packages(home).keep(archive)
    finally:
        shutil.rmtree(file.parent, ignore_errors=True)


def _listed(name: str, wanted: str | None, registry: str) -> tuple[str, str | None]:
    """The newest version that fits, and its checksum if the registry gives one."""
    shown = without_secrets(registry)
    try:
        response = httpx.get(f"{registry}/{name}", follow_redirects=True, timeout=_TIMEOUT_SECONDS)
        if response.status_code == httpx.codes.NOT_FOUND:
            raise NotecoderError(f"{shown} has no package {name}.")
        if response.status_code != httpx.codes.OK:
            raise NotecoderError(f"{shown}: the server answered {response.status_code} for {name}.")
        listing: Json = response.json()
        versions = {
            v: about for v, about in listing["versions"].items() if re.fullmatch(VERSION, v)
        }
        wanted = listing.get("dist-tags", {}).get(wanted or "latest", wanted)
        if fitting := [each for each in versions if version_fits(wanted, each)]:
            version = max(fitting, key=version_key)
            return version, versions[version].get("dist", {}).get("shasum")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise NotecoderError(
            f"{shown}: cannot be reached ({str(error) or type(error).__name__}). "
            f"Behind a firewall, download the package elsewhere and run: {_OFFLINE}"
        ) from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise NotecoderError(f"{shown}: its answer is not that of a package registry.") from None
    known = ", ".join(sorted(versions, key=version_key)[-10:])
    raise NotecoderError(f"{shown} has no version {wanted} of {name}. Its latest are: {known}.")
