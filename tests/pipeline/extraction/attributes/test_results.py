import pytest

from notecoder.extraction.attributes.results import with_results
from notecoder.extraction.context import Action
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.mention import Kind
from notecoder.fhir.assemble import detail_of
from support.stages import mention_in


@pytest.mark.parametrize(
    ("text", "results"),
    [
        ("AST/ALT 45/62 U/L.", {"AST": "45 U/L?", "ALT": "62 U/L"}),
        ("Ht/Wt: 167 cm / 64 kg", {"Ht": "167 cm", "Wt": "64 kg"}),
        ("HIV neg, RPR NR", {"HIV": "neg", "RPR": "NR"}),
        ("HIV and RPR were negative.", {"HIV": "negative", "RPR": "negative"}),
        ("Stain is positive for CD20.", {"CD20": "positive"}),
        ("HR RR\n88 16", {"HR": "88 /min", "RR": "16 /min"}),
        ("Cr peaked near 2.6, then fell.", {"Cr": "peaked near 2.6?"}),
        ("Normal WBC, Hgb 6.8.", {"WBC": "Normal", "Hgb": "6.8"}),
        ("Normal HR, BP 118/76.", {"HR": "?", "BP": "118/76 mm[Hg]"}),
        ("glucose neg protein 3+", {"glucose": "neg", "protein": "3+?"}),
        ("Troponin and Hgb 9.1 g/dL", {"Troponin": "?", "Hgb": "9.1 g/dL"}),
    ],
)
def test_each_name_gets_its_own_result_or_a_doubt(text, results):
    document = lay_out(text)
    tests = [mention_in(document, name, Kind.TEST, action=Action.DONE) for name in results]
    read = {m.name: (detail_of(m) or "") + "?" * bool(m.doubts) for m in with_results(tests)}
    assert read == results


def test_a_venous_saturation_is_no_vital_sign():
    test = mention_in(lay_out("Venous O2 sat 62%."), "Venous O2 sat", Kind.TEST, action=Action.DONE)
    assert [each.kind for each in with_results([test])] == [Kind.TEST]
