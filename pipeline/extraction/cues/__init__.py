"""Context by cue words, as in ConText: for any phrase, and as a check on the tagger."""
