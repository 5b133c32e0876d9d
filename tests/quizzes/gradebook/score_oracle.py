"""Scores as docs/grades.md describes them, in exact fractions, sharing no code with the product."""

from dataclasses import dataclass, field
from fractions import Fraction
from math import floor

PARTS_PER_PROBLEM = 4


def to_cents(points):
    return Fraction(floor(points * 100 + Fraction(1, 2)), 100)


@dataclass
class OracleAttempt:
    """One attempt. `credit` maps (problem, part) to a share from 0 to 1, or None for unmarked text."""

    attempt: object
    days_late: int
    credit: dict
    overridden: dict = field(default_factory=dict)


@dataclass
class ScoreOracle:
    """The expected scores of one quiz. A regrade pushes {problem: (points, treatment)} onto `rules`."""

    quiz: object
    rules: list
    oracle_attempts: dict = field(default_factory=dict)
    decisions: dict = field(default_factory=dict)

    def get_part_maximum(self, problem):
        points, treatment = self.rules[-1][problem]
        return Fraction(0 if treatment == "dropped" else points, PARTS_PER_PROBLEM)

    def get_quiz_maximum(self):
        return sum(self.get_part_maximum(problem) * PARTS_PER_PROBLEM for problem in self.rules[-1])

    def compute_part_points(self, oracle_attempt):
        points = []
        for (problem, _), credit in (oracle_attempt.credit | oracle_attempt.overridden).items():
            credit = credit if self.rules[-1][problem][1] == "marked" else 1
            points.append(None if credit is None else to_cents(credit * self.get_part_maximum(problem)))
        return points

    def compute_attempt_points(self, oracle_attempt):
        points = self.compute_part_points(oracle_attempt)
        if None in points:
            return None
        return to_cents(
            sum(points) * max(0, 1 - Fraction(oracle_attempt.days_late * self.quiz.late_penalty, 100))
        )

    def compute_score(self, student):
        """Return the points of `student`, or the status label if there are none."""
        if student in self.decisions:
            decision = self.decisions[student]  # "Excused", or the share of the maximum that staff set
            return decision if isinstance(decision, str) else to_cents(decision * self.get_quiz_maximum())
        attempts = [
            self.compute_attempt_points(oracle_attempt)
            for oracle_attempt in self.oracle_attempts.get(student, [])
        ]
        if not attempts:
            return "Not started"
        marked = [points for points in attempts if points is not None]
        points = {
            "first": attempts[0],
            "latest": attempts[-1],
            "best": max(marked, default=None),
            "average": None if None in attempts else to_cents(sum(marked) / len(marked)),
        }[self.quiz.counted]
        return "Not marked yet" if points is None else points
