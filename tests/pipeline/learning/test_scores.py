from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notecoder.learning.evaluation.claims import CONTEXTS, Claim
from notecoder.learning.evaluation.matching import counts_of, pairs_of
from notecoder.learning.evaluation.scores import (
    Resampled,
    calibration,
    calibration_error,
    coverage_curve,
    scores_of,
)


def claim(start, code, context="present", **rest):
    return Claim(
        "Condition", context, ((start, start + 5),), (("s", code),) if code else (), **rest
    )


def scored(gold, found, related=lambda *_: False):
    scores = scores_of([counts_of(pairs_of(gold, found), related)], has_hierarchy=True)
    return {
        (title, name): round(s.value, 2)
        for title, rows in scores.items()
        for name, s in rows.items()
    }


def test_each_kind_of_error_is_counted_where_it_belongs():
    gold = [
        claim(0, "a"),
        claim(10, "b"),
        claim(20, "c", "negated"),
        claim(30, "d"),
        claim(40, "e", optional=True),
    ]
    found = [
        claim(2, "a"),
        claim(10, "x", alternatives=(("s", "b"),), needs_review=True),
        claim(20, "c"),
        claim(0, "a"),
        claim(90, "z"),
    ]
    scores = scored(gold, found, lambda one, other: {one[1], other[1]} == {"b", "x"})
    assert [scores["code and context", name] for name in ("precision", "recall", "F1")] == [
        0.2,
        0.25,
        0.22,
    ]
    assert [scores["mentions", name] for name in ("precision", "recall")] == [0.6, 0.75]
    assert [
        scores["concept of a mention found", n] for n in ("top 1", "top 5", "parent or child")
    ] == [0.67, 1, 0.33]
    assert scores["context of a mention found", "negated, F1"] == 0
    assert [scores["the note's set of codes", name] for name in ("precision", "recall")] == [
        0.25,
        0.33,
    ]
    assert [scores["not marked for review", name] for name in ("share of facts", "right")] == [
        0.8,
        0.25,
    ]


def test_no_code_is_right_only_where_the_labels_have_none():
    assert [
        pair.right
        for pair in pairs_of([claim(0, None), claim(9, "a")], [claim(0, None), claim(9, None)])
    ] == [True, False]


claims = st.lists(
    st.builds(claim, st.integers(0, 30), st.sampled_from("abc"), st.sampled_from(CONTEXTS)),
    min_size=1,
    max_size=8,
)


@given(claims, claims)
def test_every_fact_is_in_one_pair(gold, found):
    pairs = pairs_of(gold, found)
    assert sorted(id(p.gold) for p in pairs if p.gold) == sorted(map(id, gold))
    assert sorted(id(p.found) for p in pairs if p.found) == sorted(map(id, found))


def test_intervals_narrow_with_more_notes():
    notes = [Counter(part=1, whole=2), Counter(part=2, whole=2), Counter(part=0, whole=2)]
    few, many = (Resampled(notes * times).share("part", "whole") for times in (2, 50))
    assert few.low < many.low < many.value == few.value == 0.5 < many.high < few.high


def test_calibration_and_coverage():
    facts = [(0.9, True), (0.9, False), (0.2, False), (0.2, False)]
    assert list(coverage_curve(facts)) == [(0.9, 0.5, 0.5), (0.2, 0.25, 1.0)]
    assert calibration_error(calibration(facts)) == pytest.approx(0.3)
