"""The constraints that users write. They are plain data: `forms.py` gives them their meaning."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Any, Generic, TypeVar, overload

from notecoder.common.errors import NotecoderError

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
MOST_OPTIONS, LONGEST_COPIED_TEXT = 1000, 50_000


class ConstraintError(NotecoderError):
    pass


class Constraint(Generic[T_co]):
    """Gives a value of the type `T_co`."""


class Field(Constraint[T_co]):
    """May also stand in a JSON Schema, or in a pydantic field's `Annotated`."""

    def __get_pydantic_json_schema__(self, core_schema: Any, handler: Any) -> Any:
        # The user's own `model_json_schema()` stays plain JSON.
        place = getattr(getattr(handler, "generate_json_schema", None), "place_of", None)
        return place(self) if place else handler(core_schema)


class _Listed(Field[T]):
    def _list(self, given: Mapping[str, Any] | Iterable[str]) -> None:
        name = type(self).__name__
        if isinstance(given, str):
            raise ConstraintError(f"{name} takes a list of texts, and not one text.")
        self._values = dict(given) if isinstance(given, Mapping) else {each: each for each in given}
        if not self._values or not all(isinstance(each, str) and each for each in self._values):
            raise ConstraintError(f"{name} needs at least one text, and none may be empty.")


class Choice(_Listed[T]):
    """One of a few texts, or the JSON value that it maps to."""

    @overload
    def __init__(self, options: Mapping[str, T]) -> None: ...
    @overload
    def __init__(self: "Choice[str]", options: Iterable[str]) -> None: ...
    def __init__(self, options: Mapping[str, Any] | Iterable[str]) -> None:
        self._list(options)
        if len(self._values) > MOST_OPTIONS:
            raise ConstraintError(f"Choice takes up to {MOST_OPTIONS:,} options. Use Terms.")


class Terms(_Listed[T]):
    """One term of a vocabulary of any size, or the JSON value that it maps to."""

    @overload
    def __init__(self, terms: Mapping[str, T]) -> None: ...
    @overload
    def __init__(self: "Terms[str]", terms: Iterable[str]) -> None: ...
    def __init__(self, terms: Mapping[str, Any] | Iterable[str]) -> None:
        self._list(terms)


@dataclass(frozen=True, eq=False)
class Code(Field[str]):
    """An active code of a value set or a code system. The model spells one of its terms."""

    #: A value set's URL, or a code system's URL or name.
    of: str


@dataclass(frozen=True, eq=False)
class Coding(Field[dict[str, str]]):
    """As `Code`, with the system, version and display."""

    of: str


@dataclass(frozen=True, eq=False, repr=False)
class Copy(Field[str]):
    """A span of `text`, or of the prompt. It never cuts a word or a number."""

    text: str | None = None
    _: KW_ONLY
    #: Only the spans that this regular expression finds.
    pattern: str | None = None

    def __post_init__(self) -> None:
        _check_regex(self.pattern or "")


@dataclass(frozen=True, eq=False)
class Regex(Field[str]):
    """Text that the pattern matches whole."""

    pattern: str

    def __post_init__(self) -> None:
        _check_regex(self.pattern)


@dataclass(frozen=True, eq=False)
class Lark(Constraint[str]):
    """Text of a context-free grammar, in llguidance's Lark. Its first rule is `start`."""

    grammar: str


@dataclass(frozen=True, eq=False)
class JsonSchema(Constraint[Any]):
    """Parsed JSON that the schema accepts. A `Code`, `Copy` or the like may stand for a part."""

    schema: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Profile(Constraint[dict[str, Any]]):
    """A FHIR resource, with `Decimal` for its fractions."""

    #: A resource type, a profile's canonical URL or id, or its file.
    name: str | PathLike[str]
    _: KW_ONLY
    #: Packages or files that hold the profile, or what it needs.
    packages: Sequence[str | PathLike[str]] = ()
    #: Also refuse a resource that breaks what no grammar can state, such as an invariant.
    validate: bool = True


def _check_regex(pattern: str) -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ConstraintError(f"The pattern is not a regular expression: {error}.") from None
