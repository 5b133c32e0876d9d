import json
import re

import numpy as np
import pytest

from engine.problem import CompiledProblem

PARTS = {
    "choice": ("interpretation", "residual_meaning"),
    "choices": ("interpretation", "facts"),
    "matching": ("assumptions", "checks"),
    "ordering": ("derivation", "order"),
    "text": ("interpretation", "summary"),
}


class SinglePartProblem:
    def __init__(self, kind, seed=0):
        family, self.name = PARTS[kind]
        self.problem = CompiledProblem({"title": "Choices", "family": family, "parts": [self.name]})
        # Round-trip through JSON, as the database does.
        self.variant = json.loads(
            json.dumps(self.problem.generate_variants(1, np.random.default_rng(seed))[0])
        )
        self.key = self.variant["key"][self.name]
        self.options = {
            o.value: o.text for o in self.problem.render_statement(self.variant).questions[0].options
        }

    def mark_answer(self, answer):
        return self.problem.mark_answers([self.variant], [{self.name: answer}])[0][self.name]


@pytest.mark.parametrize("kind", ["choice", "choices", "matching", "ordering"])
def test_key_is_correct_and_option_values_are_positional(kind):
    case = SinglePartProblem(kind)
    assert case.mark_answer(case.key)[:2] == ("correct", 1)
    assert "".join(case.options) == "abcdefg"[: len(case.options)]


@pytest.mark.parametrize("kind", PARTS)
@pytest.mark.parametrize(
    ("answer", "verdict"),
    [(None, "blank"), (" ", "blank"), ([], "blank"), (3, "unreadable"), ([["a"]], "unreadable")],
)
def test_blank_and_malformed_answers_earn_zero_and_have_solution(kind, answer, verdict):
    case = SinglePartProblem(kind)
    assert case.mark_answer(answer)[:2] == (verdict, 0)
    assert case.problem.build_explanation(case.variant, {case.name: answer}).solutions[case.name].working_html


def test_single_choice_normalizes_input_and_identifies_mistake():
    case = SinglePartProblem("choice")
    assert (
        case.mark_answer(f" {case.key.upper()} ").verdict == case.mark_answer([case.key]).verdict == "correct"
    )
    assert case.mark_answer("z").verdict == case.mark_answer(list(case.options)).verdict == "unreadable"
    for value in case.options.keys() - {case.key}:
        assert case.mark_answer(value) == ("incorrect", 0, None, "residual_sign_misread")
        feedback = case.problem.render_feedback(case.variant, {case.name: value})[case.name]
        assert feedback and not re.search("above|below|overpredict|underpredict", feedback)


@pytest.mark.parametrize("seed", range(6))
def test_multiple_choice_credit_is_true_fraction_minus_false_fraction(seed):
    case = SinglePartProblem("choices", seed)
    true, false = case.key, sorted(case.options.keys() - set(case.key))
    assert true and false
    assert case.mark_answer(true + false).credit == case.mark_answer(false).credit == 0
    assert case.mark_answer([true[0]] * 3).credit == pytest.approx(1 / len(true))
    assert case.mark_answer([*true, false[0]]).credit == pytest.approx(1 - 1 / len(false))


def test_matching_credit_is_fraction_of_correct_rows():
    case = SinglePartProblem("matching")
    first, second, *rest = case.key
    assert case.mark_answer([second, first, *rest])[:2] == ("incorrect", 0.6)
    assert case.mark_answer(["", second, *rest]).credit == 0.8
    assert case.mark_answer([first] * 5).credit == 0.2
    assert case.mark_answer(rest).verdict == "unreadable"


def test_ordering_credit_is_partial_for_swap_and_zero_for_reversal():
    case = SinglePartProblem("ordering")
    first, second, *rest = case.key
    pairs = len(case.key) * (len(case.key) - 1) / 2
    assert case.options[first].startswith("SSE =")
    assert case.mark_answer([second, first, *rest]).credit == pytest.approx(1 - 2 / pairs)
    assert case.mark_answer(case.key[::-1]).credit == case.mark_answer([first] * len(case.key)).credit == 0


def test_text_answer_requires_manual_grading():
    assert SinglePartProblem("text").mark_answer("The line rises.")[:2] == ("for_staff", 0)


def test_marking_ignores_stored_key():
    case = SinglePartProblem("choice")
    case.variant["key"][case.name] = wrong = min(case.options.keys() - {case.key})
    assert (case.mark_answer(wrong).credit, case.mark_answer(case.key).credit) == (0, 1)
