"""Options that several commands take."""

from typing import Annotated

import typer

Model = Annotated[str, typer.Option(help="A causal model's name on Hugging Face, or its folder.")]
Profiles = Annotated[
    list[str] | None,
    typer.Option(
        "--profile", help="A profile's URL or file, or a package: its .tgz, folder or NAME@VERSION."
    ),
]
ValueSets = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KIND=URL",
        help="Limit problems, procedures, tests, drugs or vaccines to a value set.",
    ),
]


def value_sets_of(given: list[str] | None) -> dict[str, str]:
    return dict(each.partition("=")[::2] for each in given or [])
