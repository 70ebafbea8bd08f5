"""Results as charts print them. A number is accounted for, or the fact is marked."""

from notecoder.extraction.attributes.results.note import with_results
from notecoder.extraction.attributes.results.prose import result_of

__all__ = ["result_of", "with_results"]
