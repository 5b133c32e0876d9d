import numpy as np
import pytest

from engine.analytics.similarity import AnswerIndex, iter_similarity_matches
from engine.problem import CompiledProblem

LINE = {"title": "Line", "family": "simple-regression", "parts": ["slope", "intercept", "sse", "r_squared"]}
SUMS = {"title": "Sums", "family": "simple-regression", "parts": ["mean_x", "mean_y", "sxx", "sxy"]}
# Each of these parts determines the others, so three matches count as one.
DEPENDENT_PARTS = {"title": "Errors", "family": "simple-regression", "n": 6, "parts": ["rse", "rmse", "mse"]}


def simulate_exam(specs, size, seed=0, slip_rate=0.3):
    rng = np.random.default_rng(seed)
    problems = [CompiledProblem(spec) for spec in specs]
    drawn = [(problem, problem.generate_variants(size, rng)) for problem in problems]
    return [
        (problem, variants, problem.simulate_answers(variants, rng, slip_rate)) for problem, variants in drawn
    ]


def build_indexes(submissions):
    answer_indexes = {}
    for key, (problem, variants, answers) in enumerate(submissions):
        answer_indexes[key] = AnswerIndex(problem)
        answer_indexes[key].add_papers(range(len(variants)), variants, answers)
    return answer_indexes


def find_flagged_pairs(submissions, authors=None):
    authors = authors or {paper: paper for paper in range(len(submissions[0][1]))}
    return {
        (match.paper, match.source)
        for matches in iter_similarity_matches(build_indexes(submissions), authors)
        for match in matches
    }


def test_similarity_in_600_students_flags_only_copied_answers():
    submissions = simulate_exam([LINE, SUMS, LINE], 600)
    assert find_flagged_pairs(submissions) == set()
    for _, variants, answers in submissions:
        answers[7] = answers[400]
        answers[8] = {part: f"{key:.2f}" for part, key in variants[300]["key"].items()}
    assert find_flagged_pairs(submissions) == {(7, 400), (8, 300)}


def test_similarity_with_plausible_wrong_answers_flags_nothing():
    """Worst case without copying: each answer is correct for some variant, but for no assigned one."""
    submissions, other_submissions = (
        simulate_exam([LINE, SUMS], 600),
        simulate_exam([LINE, SUMS], 600, seed=1, slip_rate=0),
    )
    assert (
        find_flagged_pairs(
            [
                (*submission[:2], other[2])
                for submission, other in zip(submissions, other_submissions, strict=True)
            ]
        )
        == set()
    )


def test_match_probability_counts_dependent_parts_once():
    [(_, variants, _)] = submissions = simulate_exam([DEPENDENT_PARTS], 50)
    answer_index = build_indexes(submissions)[0]
    numbers = [((part, 0), round(variants[0]["key"][part], 2)) for part in ("mse", "rmse", "rse")]
    assert answer_index.estimate_match_probability(numbers) == pytest.approx(
        answer_index.estimate_match_probability(numbers[:1]), rel=0.8
    )


def test_similarity_ignores_attempts_by_same_student():
    submissions = simulate_exam([LINE, SUMS], 20, slip_rate=0)
    for _, _, answers in submissions:
        answers[1] = answers[0]
    assert find_flagged_pairs(submissions) == {(1, 0)}
    assert find_flagged_pairs(submissions, {paper: max(paper, 1) for paper in range(20)}) == set()
