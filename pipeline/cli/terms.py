"""`notecoder terms`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from notecoder.cli.console import clear_errors, messages, results, say
from notecoder.defaults import default_home
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.concepts import SYSTEMS
from notecoder.terminologies.rxnorm import read_rxnorm

terms = typer.Typer(no_args_is_help=True, help="Import and list terminologies.")


@terms.command("import")
def import_release(
    path: Annotated[Path, typer.Argument(help="RxNorm's zip, its folder, or RXNCONSO.RRF.")],
    version: Annotated[
        str | None, typer.Option(help="The release's version, if its name doesn't give it.")
    ] = None,
) -> None:
    """Import a release. Later runs use it in place of the shipped content."""
    with clear_errors(), messages.status("Importing"):
        store = Catalog(default_home()).install(*read_rxnorm(path, version))
    counts = f"{store.manifest.concepts:,} concepts, {store.manifest.active:,} active"
    say(
        f"Imported {store.release.name}: {counts}.",
        results,
    )


@terms.command("list")
def list_releases() -> None:
    """Show the content in use for each code system."""
    table = Table(
        "name", "version", "active", "partial", "source", "licence", box=None, pad_edge=False
    )
    with clear_errors():
        catalog = Catalog(default_home())
        for store in map(catalog.store, SYSTEMS):
            release = store.release
            partial = "yes" if release.partial else "no"
            version = (release.version or "unknown").rpartition("/")[2]
            table.add_row(
                release.name,
                version,
                f"{store.manifest.active:,}",
                partial,
                release.source,
                release.licence,
            )
    results.print(table)
