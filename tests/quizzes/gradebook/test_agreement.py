"""After random operations, every interface that reports scores agrees with an independent oracle."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from random import Random

import pytest
from django.urls import reverse

from quizzes.gradebook.queries.scores import EffectiveScore
from quizzes.gradebook.services import overrides
from quizzes.models import Accommodation, Attempt, Regrade
from quizzes.regrades.services import regrades
from tests.factories import CORRECT_ANSWERS, TEXTBOOK, create_graded_attempt, enroll_user, make_quiz, run_jobs
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.gradebook.score_oracle import OracleAttempt, ScoreOracle
from tests.quizzes.gradebook.support import (
    WITH_TEXT,
    download_sheet,
    get_current_marks,
    override_mark,
    parse_gradebook,
    run_regrade,
)

DUE = datetime(2025, 3, 3, 17, tzinfo=UTC)
PARTS = {1: ["slope", "intercept", "sse", "r_squared"], 2: ["slope", "intercept", "sse", "why"]}
EXTENSION_DAYS = 2


class GradebookSimulator:
    """Apply each random operation to both the product and the oracle."""

    def __init__(self, instructor, seed):
        self.staff, self.random = instructor, Random(seed)
        self.students = [enroll_user(instructor.course, name) for name in ("ana", "bo", "cy")]
        self.oracles = []
        for kind, counted in zip(
            ["homework", "exam", "practice"],
            self.random.sample(["best", "first", "latest", "average"], 3),
            strict=True,
        ):
            quiz_fields = {"due_at": DUE, "late_penalty": self.random.choice([15, 33]), "max_attempts": None}
            quiz = make_quiz(
                instructor, [TEXTBOOK, WITH_TEXT], title=kind, kind=kind, counted=counted, **quiz_fields
            )
            Accommodation.objects.create(
                quiz=quiz, enrollment=self.students[0], due_at=DUE + timedelta(EXTENSION_DAYS)
            )
            self.oracles.append(ScoreOracle(quiz, [dict.fromkeys(PARTS, (4, "marked"))]))

    def run_random_steps(self, steps):
        weights = {
            self.submit_attempt: 8,
            self.override_parts: 8,
            self.withdraw_override: 2,
            self.override_score: 1,
            self.run_regrade: 3,
            self.undo_regrade: 1,
        }
        for action in self.random.choices(list(weights), list(weights.values()), k=steps):
            oracle = self.random.choice(self.oracles)
            oracle.quiz.refresh_from_db()
            action(oracle, self.random.choice(self.students))

    def submit_attempt(self, oracle, student):
        answers = {
            part: self.random.choice([right, right, "", "987654"]) for part, right in CORRECT_ANSWERS.items()
        }
        answers["why"] = self.random.choice(["", "", "It rises."])
        credit = {part: int(answers[part] == right) for part, right in CORRECT_ANSWERS.items()} | {
            "why": None if answers["why"] else 0
        }
        attempt = create_graded_attempt(oracle.quiz, student, answers)
        days = self.random.choice([0, 0, 1, 3, 4])
        Attempt.objects.filter(pk=attempt.pk).update(submitted_at=DUE + timedelta(days=days, hours=-1))
        late = max(0, days - EXTENSION_DAYS * (student == self.students[0]))
        by_part = {(problem, part): credit[part] for problem, parts in PARTS.items() for part in parts}
        oracle.oracle_attempts.setdefault(student, []).append(OracleAttempt(attempt, late, by_part))

    def override_parts(self, oracle, student):
        for oracle_attempt in oracle.oracle_attempts.get(student, []):
            problem, part = key = self.random.choice([*oracle_attempt.credit, *[(2, "why")] * 4])
            if oracle.rules[-1][problem][1] == "marked":
                cents = self.random.randint(0, int(oracle.get_part_maximum(problem) * 100))
                override_mark(
                    self.staff, oracle_attempt.attempt, part, Decimal(cents) / 100, position=problem
                )
                oracle_attempt.overridden[key] = Fraction(cents, 100) / oracle.get_part_maximum(problem)

    def withdraw_override(self, oracle, student):
        active_override = student.overrides.filter(quiz=oracle.quiz, ended_at=None).order_by("pk").last()
        if active_override:
            overrides.withdraw_override(self.staff, active_override)
            if item := active_override.item:
                del oracle.oracle_attempts[student][item.attempt.number - 1].overridden[
                    item.position, active_override.part
                ]
            else:
                del oracle.decisions[student]

    def override_score(self, oracle, student):
        if self.random.random() < 0.5:
            overrides.excuse_student(self.staff, oracle.quiz, student, "ill")
            oracle.decisions[student] = "Excused"
        else:
            cents = self.random.randint(0, int(oracle.get_quiz_maximum() * 100))
            overrides.override_total(self.staff, oracle.quiz, student, Decimal(cents) / 100, "oral")
            oracle.decisions[student] = Fraction(cents, 100) / (oracle.get_quiz_maximum() or 1)

    def run_regrade(self, oracle, _):
        problem, points = self.random.choice([1, 2]), self.random.choice([1, 3, 7, 10])
        treatment = self.random.choice(["marked", "marked", "dropped", "credited"])
        is_applied = self.random.random() < 0.8
        run_regrade(self.staff, oracle.quiz, problem, points=points, treatment=treatment, apply=is_applied)
        if is_applied:
            oracle.rules.append(oracle.rules[-1] | {problem: (points, treatment)})

    def undo_regrade(self, oracle, _):
        if len(oracle.rules) > 1:
            regrades.undo_regrade(
                self.staff, Regrade.objects.get(quiz=oracle.quiz, edition=oracle.quiz.edition)
            )
            run_jobs()
            oracle.rules.pop()


def parse_cells(cells, empty="Not started"):
    def parse_cell(cell):
        return Fraction(str(cell)) if str(cell)[0].isdigit() else cell

    return [empty if cell in {"", None} else parse_cell(cell) for cell in cells]


def parse_api_scores(rows):
    return [parse_cells([row["points"]], empty=EffectiveScore(row["status"]).label)[0] for row in rows]


def label_unmarked(values):
    return ["Not marked yet" if value is None else value for value in values]


@pytest.mark.parametrize(("seed", "is_large_class"), [(0, False), (1, False), (2, False), (3, True)])
def test_scores_in_pages_exports_and_api_match_oracle(
    monkeypatch, client_for, course, instructor, seed, is_large_class
):
    if is_large_class:
        monkeypatch.setattr("quizzes.gradebook.queries.student_filters.TABLE_SCAN_THRESHOLD", 0)
        monkeypatch.setattr("quizzes.gradebook.queries.rows.STUDENTS_PER_BATCH", 2)
    term = GradebookSimulator(instructor, seed)
    term.run_random_steps(steps=50)
    client = client_for(instructor)

    scores = [[oracle.compute_score(student) for oracle in term.oracles] for student in term.students]
    counted = [[score for score in row[:2] if isinstance(score, Fraction)] for row in scores]
    expected = [
        [*row, sum(marked) if marked else "Not started"] for row, marked in zip(scores, counted, strict=True)
    ]
    page = parse_gradebook(client.get(reverse("gradebook", args=[course.pk])))
    assert [parse_cells([*cells, total]) for total, *cells in page.values()] == expected
    by_total = parse_gradebook(client.get(reverse("gradebook", args=[course.pk]), {"sort": "-total"}))
    totals = sorted((sum(marked) for marked in counted if marked), reverse=True)
    assert parse_cells(total for total, *_ in by_total.values()) == totals + ["Not started"] * counted.count(
        []
    )

    for extension in ("csv", "xlsx"):
        assert [
            parse_cells(row[6:10]) for row in download_sheet(client, course, format=extension)[1:]
        ] == expected
        for oracle in term.oracles:
            rows = download_sheet(client, course, format=extension, quiz=oracle.quiz.pk)[1:]
            assert [parse_cells(row[8:]) for row in rows if row[7]] == [
                label_unmarked(
                    [
                        oracle.compute_attempt_points(oracle_attempt),
                        oracle_attempt.days_late,
                        *oracle.compute_part_points(oracle_attempt),
                    ]
                )
                for student in term.students
                for oracle_attempt in oracle.oracle_attempts.get(student, [])
            ]

    for oracle in term.oracles:
        for oracle_attempts in oracle.oracle_attempts.values():
            for oracle_attempt in oracle_attempts:
                marks = get_current_marks(oracle_attempt.attempt)
                assert [
                    marks[problem][part].points for problem, part in oracle_attempt.credit
                ] == oracle.compute_part_points(oracle_attempt)

    script, grades = TokenApiClient(instructor), f"courses/{course.pk}/grades/"
    in_order = [score for row in scores for score in row]
    assert (
        parse_api_scores(script.list_results(grades, page_size=4))
        == parse_api_scores(script.get_csv_rows(grades))
        == in_order
    )
    student_rows = [row for student in term.students for row in TokenApiClient(student).list_results(grades)]
    assert parse_api_scores(student_rows) == in_order
    assert [
        parse_cells(list(row.values())[6:10]) for row in script.get_csv_rows(f"{grades}export/")
    ] == expected
    attempts = {row["id"]: row for row in script.list_results(f"courses/{course.pk}/attempts/", page_size=5)}
    for oracle in term.oracles:
        for oracle_attempt in chain(*oracle.oracle_attempts.values()):
            row = attempts.pop(oracle_attempt.attempt.pk)
            parts = [part["points"] for problem in row["problems"] for part in problem["parts"]]
            assert parse_cells([row["points"], row["days_late"], *parts], empty=None) == [
                oracle.compute_attempt_points(oracle_attempt),
                oracle_attempt.days_late,
                *oracle.compute_part_points(oracle_attempt),
            ]
    assert attempts == {}
