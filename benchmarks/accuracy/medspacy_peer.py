"""medspaCy's side of the comparison. It runs in an environment of its own: JSON in, JSON out."""

import json
import sys
from pathlib import Path

import medspacy
import nltk
import spacy
from loguru import logger
from spacy.lang.en import STOP_WORDS

logger.remove()


def contexts(documents):
    """The context of given spans, by medspaCy's default sentence splitter and ConText rules."""
    nlp = medspacy.load(medspacy_enable=["medspacy_pyrush", "medspacy_context"])
    for document in documents:
        doc = nlp.get_pipe("medspacy_pyrush")(nlp.make_doc(document["text"]))
        spans = [
            doc.char_span(*span, "TARGET", alignment_mode="expand") for span in document["spans"]
        ]
        doc.spans["medspacy_spans"] = [span for span in spans if span is not None]
        context = nlp.get_pipe("medspacy_context")
        context.input_span_type = "group"
        context(doc)
        yield [_flags(span) if span is not None else [] for span in spans]


def _flags(span):
    names = ("is_negated", "is_uncertain", "is_historical", "is_hypothetical", "is_family")
    return [name for name in names if getattr(span._, name)]


def _use_spacys_stop_words(folder):
    """QuickUMLS would download NLTK's, and a benchmark should need no host of its own."""
    (folder / "corpora/stopwords").mkdir(parents=True, exist_ok=True)
    (folder / "corpora/stopwords/english").write_text("\n".join(sorted(STOP_WORDS)))
    nltk.data.path.insert(0, str(folder))
    nltk.download = lambda *_, **__: True


def entities(documents, vocabulary, scratch):
    """QuickUMLS over our vocabulary, at its default settings, then sections and ConText."""
    _use_spacys_stop_words(Path(scratch).with_name("nltk"))
    from quickumls import QuickUMLS
    from quickumls.install import parse_and_encode_ngrams

    folder = Path(scratch)
    if not (folder / "language.flag").exists():
        folder.mkdir(parents=True, exist_ok=True)
        terms = ((term.lower(), key, ["T047"], int(first)) for term, key, first in vocabulary)
        parse_and_encode_ngrams(
            terms, str(folder / "umls-simstring.db"), str(folder / "cui-semtypes.db"), "unqlite"
        )
        (folder / "lowercase.flag").touch()
        (folder / "database_backend.flag").write_text("unqlite")
        (folder / "language.flag").write_text("ENG")
    matcher = QuickUMLS(str(folder), spacy_component=True)
    nlp = medspacy.load(
        medspacy_enable=["medspacy_pyrush", "medspacy_context", "medspacy_sectionizer"]
    )
    for document in documents:
        doc = nlp.get_pipe("medspacy_pyrush")(nlp.make_doc(document["text"]))
        best = [matches[0] for matches in matcher._match(doc, best_match=True, ignore_syntax=False)]
        found = {
            doc.char_span(m["start"], m["end"], m["cui"], alignment_mode="expand") for m in best
        }
        doc.ents = spacy.util.filter_spans(found)
        nlp.get_pipe("medspacy_sectionizer")(nlp.get_pipe("medspacy_context")(doc))
        yield [
            [e.start_char, e.end_char, e.label_, _flags(e), e._.section_category] for e in doc.ents
        ]


if __name__ == "__main__":
    job, request, answer = sys.argv[1:]
    arguments = json.loads(Path(request).read_text())
    Path(answer).write_text(json.dumps(list(globals()[job](**arguments))))
