import datetime
import json

import pytest

from notecoder.extraction.attributes.dates import read_when

THURSDAY = datetime.date(2024, 3, 21)


@pytest.mark.parametrize(
    ("words", "date"),
    [
        ("today", "2024-03-21"),
        ("yesterday", "2024-03-20"),
        ("3 days ago", "2024-03-18"),
        ("about 3 days ago", "2024-03"),
        ("two weeks ago", "2024-03"),
        ("three weeks ago", "2024"),
        ("last week", "2024-03"),
        ("last month", "2024-02"),
        ("last year", "2023"),
        ("eight months ago", "2023"),
        ("3 months ago", None),  # December or January
        ("2 years ago", None),
        ("several days ago", None),
        ("over 2 days ago", None),
        ("99999 years ago", None),
        ("in 2015", "2015"),
    ],
)
def test_a_date_is_only_as_precise_as_its_words(words, date):
    assert read_when(f" {words}", 0, len(words) + 1, THURSDAY).date == date


def test_the_notes_date_is_that_of_this_visits_facts_only(coder):
    text = "Colonoscopy was done 3 days ago. At home BP 150/90.\nEXAM\nPulse 80."

    def times(**date):
        entries = json.loads(coder.code(text, **date).bundle_json)["entry"]
        keys = ("performedDateTime", "performedString", "effectiveDateTime")
        return [
            each["resource"][key] for each in entries for key in keys if key in each["resource"]
        ]

    assert times(date=THURSDAY) == ["2024-03-18", "2024-03-21"]
    assert times() == ["3 days ago"]
