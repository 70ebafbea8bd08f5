"""The `notecoder` command."""

from importlib.metadata import version
from typing import Annotated

import typer

from notecoder.cli.code import code
from notecoder.cli.terms import terms

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    # A traceback that shows local variables would show notes.
    pretty_exceptions_enable=False,
)
app.command()(code)
app.add_typer(terms, name="terms")


def _print_version(asked: bool) -> None:
    if asked:
        print(version("notecoder"))
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Turn clinical notes into coded FHIR R4."""
