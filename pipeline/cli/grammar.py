"""`notecoder grammar`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from notecoder.cli.console import clear_errors, say
from notecoder.defaults import default_home


class Format(StrEnum):
    JSON_SCHEMA = "json-schema"
    LARK = "lark"
    GBNF = "gbnf"


def grammar(
    profile: Annotated[
        str, typer.Argument(help="A resource type, a canonical URL, a profile's id, or its file.")
    ],
    notation: Annotated[
        Format, typer.Option("--format", case_sensitive=False)
    ] = Format.JSON_SCHEMA,
    packages: Annotated[
        list[str] | None,
        typer.Option(
            "--profile", help="A package or a file that has the profile, or what it needs."
        ),
    ] = None,
    contained: Annotated[
        bool, typer.Option("--contained", help="Allow contained resources, of any type of R4.")
    ] = False,
) -> None:
    """Print a profile's grammar. What it does not enforce is listed on standard error."""
    import simplejson

    from notecoder.profiles.compiler import Compiler
    from notecoder.profiles.export.dialects import GbnfWriter, LarkWriter
    from notecoder.profiles.export.json_schema import to_json_schema
    from notecoder.profiles.gaps import described
    from notecoder.profiles.selection import Selection
    from notecoder.terminologies.catalog import Catalog

    with clear_errors():
        selection = Selection([*(packages or ()), profile], default_home(), Catalog(default_home()))
        named = selection.only(profile)
        compiler = Compiler(selection.definitions, contained=contained)
        compiled = compiler.grammar(named)
        if notation is Format.JSON_SCHEMA:
            text = simplejson.dumps(to_json_schema(compiled), indent=1) + "\n"
        else:
            text = (LarkWriter if notation is Format.LARK else GbnfWriter)(compiled).write()
        gaps = compiler.gaps(named)
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()
    for line in (*selection.warnings, *described(gaps)):
        say(line)
