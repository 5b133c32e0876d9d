import numpy as np
import pytest

from engine.audit import audit_problem
from engine.types import ProblemError
from tests.engine.support import FIVE_POINTS, build_problem, generate_variants, mark_answers

TERM = {
    "name": "term",
    "prompt": "Name it.",
    "accepted": ["heteroscedasticity", "non-constant variance", "symmetric", "Type I error", "R²", "1.5"],
    "answers": [
        {"words": ["homoscedasticity"], "feedback": "That is the opposite.", "label": "Opposite"},
        {"words": ["symmetrix"]},
    ],
}
DIRECTION = {
    "name": "direction",
    "prompt": "Which way?",
    "answers": [
        {"words": ["positive", "rising"], "correct_if": "slope > 0"},
        {"words": ["negative"], "correct_if": "slope < 0", "feedback": "Look at the sign."},
    ],
}


@pytest.mark.parametrize(
    ("verdict", "texts"),
    [
        (
            "correct",
            ["Heteroscedasticity.", " the nonconstant  VARIANCE ", "non constant variance", "r2", "R^2"],
        ),
        ("correct", ["heteroskedasticity", "heterosedasticity", "heterosceadsticity", "hétéroscédasticity"]),
        (
            "incorrect",
            ["not heteroscedasticity", "heteroscedasticity or homoscedasticity", "constant variance"],
        ),
        ("incorrect", ["asymmetric", "Type II error", "symmetrix", "symmetriz", "variance", "15", "-1.5"]),
        ("unreadable", ["?", "x" * 201, ["symmetric"]]),
        ("blank", ["", "  ", None]),
    ],
)
def test_phrase_is_marked_against_the_list(verdict, texts):
    problem = build_problem([TERM], family="custom")
    assert {str(text): mark_answers(problem, term=text)["term"].verdict for text in texts} == dict.fromkeys(
        map(str, texts), verdict
    )


def test_listed_wrong_word_is_named_and_exact_spelling_is_enforced():
    problem = build_problem([TERM | {"exact_spelling": True}], family="custom")
    assert problem.mistakes[mark_answers(problem, term="Homoscedasticity")["term"].mistake] == "Opposite"
    solution = problem.build_explanation(
        generate_variants(problem)[0], {"term": "homoscedasticity"}
    ).solutions["term"]
    assert solution.key_text == "heteroscedasticity" and "the opposite" in solution.feedback_html
    assert mark_answers(problem, term="heteroskedasticity")["term"].credit == 0


def test_conditional_word_follows_the_variant_and_earlier_answers():
    problem = build_problem(["slope", DIRECTION], data=FIVE_POINTS)
    cases = [("0.6", "rising"), ("0.6", "negative"), ("-0.6", "negative")]
    assert [
        mark_answers(problem, slope=slope, direction=word)["direction"].verdict for slope, word in cases
    ] == [
        "correct",
        "incorrect",
        "follow_through",
    ]
    report = audit_problem(build_problem([DIRECTION]), 60, np.random.default_rng(0))
    assert report.faults == [] and report.spread["direction"]["distinct"] == 2


def test_accepted_word_can_hold_a_placeholder():
    problem = build_problem([TERM | {"accepted": ["{{y_name}}"]}], scenario="salaries")
    assert mark_answers(problem, term="Annual salary")["term"].credit == 1


@pytest.mark.parametrize(
    ("accepted", "message"), [([], "at least one"), (["?!"], "no letter"), (["{{nope}}"], "no value called")]
)
def test_invalid_list_names_the_cause(accepted, message):
    with pytest.raises(ProblemError, match=message):
        build_problem([TERM | {"accepted": accepted}], family="custom")


@pytest.mark.parametrize(
    ("accepted", "right", "wrong"),
    [
        ("b = 0", ["b=0"], ["b != 0", "b =/= 0", "b ≠ 0", "b <= 0"]),
        ("b ≠ 0", ["b != 0", "b <> 0"], ["b = 0"]),
        ("b ≤ 0", ["b <= 0"], ["b < 0"]),
        ("significant", ["Significant!"], ["!significant", "¬significant", "~significant"]),
        ("n-2", ["N-2"], ["n/2", "n*2"]),
        ("1/2", ["1 / 2"], ["12"]),
    ],
)
def test_signs_that_change_the_meaning_count(accepted, right, wrong):
    problem = build_problem([{"name": "term", "prompt": "?", "accepted": [accepted]}], family="custom")
    assert [text for text in right + wrong if mark_answers(problem, term=text)["term"].credit] == right
