"""Measure the error rates of copy detection in simulated classes: `python -m benchmarks.copying`."""

from collections.abc import Sequence

import numpy as np

from engine.analytics.similarity import AnswerIndex, iter_similarity_matches
from engine.catalog.builtin import load_builtin_specs, load_course_outline
from engine.problem import CompiledProblem

STUDENT_COUNT = 600
COPIER_COUNT = 30
ERROR_RATE = 0.3


def find_flagged_pairs(
    problems: Sequence[CompiledProblem], copier_count: int, rng: np.random.Generator
) -> set[tuple[int, int]]:
    """Return the flagged (copier, source) pairs when the first students copy the last ones' answers."""
    answer_indexes = {}
    for key, problem in enumerate(problems):
        variants = problem.generate_variants(STUDENT_COUNT, rng)
        answers = problem.simulate_answers(variants, rng, ERROR_RATE)
        answers[:copier_count] = answers[STUDENT_COUNT - copier_count :]
        answer_indexes[key] = AnswerIndex(problem)
        answer_indexes[key].add_papers(range(STUDENT_COUNT), variants, answers)
    match_groups = iter_similarity_matches(answer_indexes, {paper: paper for paper in range(STUDENT_COUNT)})
    return {(match.paper, match.source) for matches in match_groups for match in matches}


def main() -> None:
    papers = {quiz.title: quiz.problems for quiz in load_course_outline() if quiz.kind != "practice"}
    copied_pairs = {(copier, STUDENT_COUNT - COPIER_COUNT + copier) for copier in range(COPIER_COUNT)}
    rng = np.random.default_rng(0)
    for title, slugs in (papers | {"One problem": ["fit-and-judge"]}).items():
        problems = [
            problem for slug in slugs if (problem := CompiledProblem(load_builtin_specs()[slug])).numeric
        ]
        baseline_pairs, flagged_pairs = (
            find_flagged_pairs(problems, 0, rng),
            find_flagged_pairs(problems, COPIER_COUNT, rng),
        )
        false_count = len(baseline_pairs) + len(flagged_pairs - copied_pairs)
        found_count = len(flagged_pairs & copied_pairs)
        print(
            f"{title}: {found_count} of {COPIER_COUNT} copiers found, {false_count} false flags", flush=True
        )


if __name__ == "__main__":
    main()
