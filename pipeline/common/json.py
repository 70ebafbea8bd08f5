"""The type of parsed JSON."""

from typing import Any, TypeAlias

#: With `Decimal` in place of `float` where it is FHIR, in which a number's precision counts.
Json: TypeAlias = Any
