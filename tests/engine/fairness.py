"""Checks the built-in bank against simulated students that share no code with the engine.

The tests run a few variants. For the full size: `python -m tests.engine.fairness 1000`.
"""

import random
import sys
from collections import Counter

import numpy as np

from engine.catalog.builtin import load_builtin_specs
from engine.problem import CompiledProblem
from tests.engine.reference_students import ReferenceStudent, format_answer, iter_mistaken_values

HAND_FAMILIES = ("simple-regression", "error-metrics", "fit-summary", "multiple-regression")
NEAR_MISSES = {"slope": 0.05, "r_squared": 0.03}


class FairnessTrial:
    """Each check yields (part, whether the mark was as expected) for every answer that it submits."""

    def __init__(self, spec, count, seed=1):
        self.problem = CompiledProblem(spec | {"method": "hand"})
        self.variants = self.problem.generate_variants(count, np.random.default_rng(seed))
        self.rng = random.Random(seed)
        self.family = self.problem.family.name
        self.display_mode = spec.get("show")

    def create_student(self, **injected_errors):
        return ReferenceStudent(
            self.rng, self.variants[0]["precision"]["decimals"], injected_errors, self.display_mode
        )

    def mark_answer_sets(self, answer_sets):
        return zip(answer_sets, self.problem.mark_answers(self.variants, answer_sets), strict=True)

    def build_answers_with(self, variant, part, value):
        answers = {
            name: format_answer(key) for name, key in variant["key"].items() if name in self.problem.numeric
        }
        return {**answers, part: format_answer(value)}

    def check_honest_answers(self):
        """Submit all answers together, and then each answer with the other parts blank."""
        answer_sets = [self.create_student().solve_variant(self.family, variant) for variant in self.variants]
        for answer_set, marks in self.mark_answer_sets(answer_sets):
            yield from ((part, marks[part].verdict == "correct") for part in answer_set)
        for part in answer_sets[0] if len(answer_sets[0]) > 1 else ():
            for _, marks in self.mark_answer_sets([{part: answer_set[part]} for answer_set in answer_sets]):
                yield part, marks[part].verdict == "correct"

    def check_mistakes(self):
        if self.family != "simple-regression":
            return
        cases = [
            (
                variant,
                part,
                name,
                self.build_answers_with(variant, part, self.create_student().record_value(part, value)),
            )
            for variant in self.variants
            for part, name, value in iter_mistaken_values(**variant["data"])
            if part in variant["key"] and (self.display_mode, name) != ("sums", "absolute_for_squared")
        ]
        marked = self.problem.mark_answers([case[0] for case in cases], [case[3] for case in cases])
        for (_, part, name, _), marks in zip(cases, marked, strict=True):
            yield f"{part}: {name}", (marks[part].credit, marks[part].mistake) == (0, name)

    def check_near_misses(self):
        for part, miss in NEAR_MISSES.items():
            if part in self.problem.numeric and self.problem.spec.decimals >= 2:
                answer_sets = [
                    self.build_answers_with(
                        v, part, round(v["key"][part] + self.rng.choice([-miss, miss]), 2)
                    )
                    for v in self.variants
                ]
                yield from ((part, not marks[part].credit) for _, marks in self.mark_answer_sets(answer_sets))

    def check_follow_through(self):
        """Inject an error into one value, and compute the later parts correctly from it."""
        for part, numeric_part in self.problem.numeric.items():
            if numeric_part.quantity.columns:
                continue
            students = [self.create_student(**{part: lambda value: 0.7 * value}) for _ in self.variants]
            answer_sets = [
                s.solve_variant(self.family, v) for s, v in zip(students, self.variants, strict=True)
            ]
            for student, (answer_set, marks) in zip(
                students, self.mark_answer_sets(answer_sets), strict=True
            ):
                if part in answer_set and not marks[part].credit and student.is_possible():
                    yield part, all(marks[other].credit == 1 for other in answer_set if other != part)

    def check_zero_answers(self):
        answer_sets = [
            {
                name: format_answer(np.zeros_like(variant["key"][name], float).tolist())
                for name in self.problem.numeric
            }
            for variant in self.variants
        ]
        for answer_set, marks in self.mark_answer_sets(answer_sets):
            yield from ((part, not marks[part].credit) for part in answer_set)

    def run_checks(self):
        """Return the counts of submitted answers by check, and of wrong marks by check and case."""
        answer_counts, errors = Counter(), Counter()
        for kind in (
            self.check_honest_answers,
            self.check_mistakes,
            self.check_near_misses,
            self.check_follow_through,
            self.check_zero_answers,
        ):
            for case_name, is_fair in kind():
                answer_counts[kind.__name__] += 1
                if not is_fair:
                    errors[kind.__name__, case_name] += 1
        return answer_counts, errors


def get_calculation_specs():
    return {slug: spec for slug, spec in load_builtin_specs().items() if spec["family"] in HAND_FAMILIES}


if __name__ == "__main__":
    totals = Counter()
    for slug in sys.argv[2:] or get_calculation_specs():
        tried, faults = FairnessTrial(load_builtin_specs()[slug], int(sys.argv[1])).run_checks()
        totals.update(tried, faults=faults.total())
        print(slug, tried.total(), "answers; marked wrongly:", dict(faults) or "none", flush=True)
    print(dict(totals))
