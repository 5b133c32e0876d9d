"""Compare the class's grades with what an unsaved scheme or curve would make them."""

from collections import Counter
from dataclasses import dataclass, field, replace
from decimal import Decimal
from math import isnan
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet

from quizzes.gradebook.queries.course_grades import compute_course_grades
from quizzes.gradebook.queries.hundredths import Hundredths
from quizzes.gradebook.queries.rows import SCORES_PER_GRID, iter_student_batches, list_gradebook_quizzes
from quizzes.gradebook.queries.schemes import GradingScheme, LetterMinimum, load_grading_scheme
from quizzes.gradebook.queries.scores import ScoreStatus, build_score_grid, is_counted_in_total
from quizzes.models import Course, Enrollment, Quiz

# Used in place of letters if neither scheme has any.
PERCENT_BANDS = [
    *(LetterMinimum(f"From {minimum}%", Decimal(minimum)) for minimum in range(90, 40, -10)),
    LetterMinimum("Below 50%", Decimal(0)),
]


class LetterCount(NamedTuple):
    letter: str | None
    before: int
    after: int

    @property
    def change(self) -> str:
        return f"{self.after - self.before:+}".replace("-", "−") if self.after != self.before else ""


class ScoreSummary(NamedTuple):
    mean: float
    median: float
    highest: float


@dataclass
class ScoreComparison:
    """Pairs of values before and after a change, in points or per cent. NaN means no value."""

    before: list[float] = field(default_factory=list)
    after: list[float] = field(default_factory=list)

    def add_pairs(self, before: Hundredths, after: Hundredths) -> None:
        self.before += (before / 100).tolist()
        self.after += (after / 100).tolist()

    @property
    def rise_count(self) -> int:
        return int(np.greater(self.after, self.before).sum())

    @property
    def fall_count(self) -> int:
        return int(np.less(self.after, self.before).sum())

    @property
    def summaries(self) -> list[ScoreSummary | None]:
        known = ([value for value in values if not isnan(value)] for values in (self.before, self.after))
        return [
            ScoreSummary(fmean(values), median(values), max(values)) if values else None for values in known
        ]


class GradePreview(NamedTuple):
    letters: list[LetterCount]
    changed_letter_count: int
    percents: ScoreComparison
    quiz_scores: ScoreComparison  # of the curved quiz, without missing work
    uncategorized_quizzes: list[Quiz]
    total_weight: Decimal

    @property
    def highest_count(self) -> int:
        return max((max(row.before, row.after) for row in self.letters), default=0)


def preview_grades(
    course: Course,
    students: QuerySet[Enrollment],
    *,
    scheme: GradingScheme | None = None,
    curved_quiz: Quiz | None = None,
) -> GradePreview:
    """Compare the stored grades of `students` with those under `scheme` and the curve of `curved_quiz`."""
    stored = load_grading_scheme(course)
    scheme = scheme or stored
    if not (stored.letters or scheme.letters):
        stored, scheme = stored._replace(letters=PERCENT_BANDS), scheme._replace(letters=PERCENT_BANDS)
    quizzes = [
        quiz for quiz in list_gradebook_quizzes(course) if is_counted_in_total(quiz) or quiz == curved_quiz
    ]
    percents, quiz_scores = ScoreComparison(), ScoreComparison()
    counts_before, counts_after, changed_count = Counter[str | None](), Counter[str | None](), 0
    for ids, batch in iter_student_batches(
        list(students.values_list("pk", flat=True)), quizzes, SCORES_PER_GRID
    ):
        grid = new_grid = build_score_grid(quizzes, batch, ids)
        if curved_quiz and curved_quiz in quizzes:
            column, new_grid = quizzes.index(curved_quiz), replace(grid, hundredths=grid.hundredths.copy())
            new_grid.hundredths[:, column] = build_score_grid([curved_quiz], batch, ids).hundredths[:, 0]
            is_graded = grid.has_status(ScoreStatus.GRADED)[:, column]
            quiz_scores.add_pairs(grid.hundredths[is_graded, column], new_grid.hundredths[is_graded, column])
        before, after = compute_course_grades(stored, grid), compute_course_grades(scheme, new_grid)
        percents.add_pairs(before.percents, after.percents)
        counts_before.update(before.letters)
        counts_after.update(after.letters)
        changed_count += sum(old != new for old, new in zip(before.letters, after.letters, strict=True))
    letters = dict.fromkeys([*(row.letter for row in scheme.letters), *counts_before, *counts_after])
    return GradePreview(
        [
            LetterCount(letter, counts_before[letter], counts_after[letter])
            for letter in sorted(letters, key=lambda letter: letter is None)
        ],
        changed_count,
        percents,
        quiz_scores,
        scheme.list_uncategorized_quizzes(quizzes),
        sum((row.weight for row in scheme.categories if not row.extra_credit), Decimal(0)),
    )
