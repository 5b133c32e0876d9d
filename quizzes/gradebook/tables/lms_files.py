"""Build an LMS's grade files, and a report of the students that they omit."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet

from quizzes.gradebook.queries.hundredths import to_hundredths
from quizzes.gradebook.queries.scores import ScoreGrid, ScoreStatus
from quizzes.gradebook.tables.grade_sheets import ExportedStudent, iter_score_batches, list_distinct_titles
from quizzes.gradebook.tables.lms_formats import LmsFormat
from quizzes.models import Attempt, Course, Enrollment, Quiz, Role
from quizzes.tabular.writing import Cell

UNMATCHED_JOINER_ERROR = "Joined by code, and is not matched to the class list"
WITHHELD_ZERO_ERROR = "Gets no 0 for missing work, which may be under an unmatched account"


class LmsColumn(NamedTuple):
    quiz: Quiz
    heading: str
    maximum: Decimal | None  # in the LMS, if known
    is_listed: bool  # in an uploaded gradebook


class LmsExportRow(NamedTuple):
    student: ExportedStudent
    keys: list[str]
    points: list[Cell]  # for each column
    match_error: str  # why some or all of the student's grades are omitted


@dataclass
class LmsExportReport:
    included: int = 0
    without_score: int = 0
    waiting: int = 0
    above_maximum: int = 0
    papers_not_entered: int = 0
    unmatched: list[LmsExportRow] = field(default_factory=list)


class LmsExport:
    """The grades of `students` as one or more files. None has an empty cell, which would erase a grade."""

    def __init__(
        self,
        lms: LmsFormat,
        course: Course,
        quizzes: Sequence[Quiz],
        students: QuerySet[Enrollment],
        *,
        zeros: bool = False,
        column: str = "",
        maximum: Decimal | None = None,
        possibly_joined_ids: Collection[int] = (),
    ) -> None:
        """Load `quizzes` with `load_quiz_snapshots`. `column` and `maximum` are the LMS's, for one quiz.

        The students of `possibly_joined_ids` get no 0 for missing work.
        """
        self.lms, self.course, self.zeros = lms, course, zeros
        self.columns = self._map_columns(quizzes, column, maximum)
        self.report, self.rows = LmsExportReport(), list[LmsExportRow]()
        match_errors = self._find_match_errors()
        batches = iter_score_batches(quizzes, students, False, with_missing=course.sends_missing_zeros)
        for batch_students, grid in batches:
            self._add_batch(batch_students, grid, match_errors, possibly_joined_ids)
        printed = Attempt.objects.filter(state=Attempt.State.PRINTED, quiz__in=quizzes, quiz__paper_only=True)
        self.report.papers_not_entered = printed.filter(enrollment__in=students).count()
        self.files = self._group_columns()

    def iter_file_rows(self, column_indexes: Sequence[int]) -> Iterator[list[Cell]]:
        """Yield the rows of the file that has `column_indexes`, an element of `files`."""
        columns = [self.columns[index] for index in column_indexes]
        yield from self.lms.iter_header_rows(
            [column.heading for column in columns],
            [column.maximum or column.quiz.max_points for column in columns],
        )
        scales = [(column.quiz.max_points, column.maximum) for column in columns]
        format_grade = cache(self._format_grade)
        for row in self.rows:
            if column_indexes and row.points[column_indexes[0]] is not None:
                grades = [
                    format_grade(row.points[index], *scale)
                    for index, scale in zip(column_indexes, scales, strict=True)
                ]
                yield self.lms.build_row(row.student, row.keys, grades)

    def iter_column_mappings(self) -> Iterator[tuple[Quiz, str, str]]:
        """Yield (quiz, column heading, note or empty string) for each quiz."""
        for quiz, heading, maximum, is_listed in self.columns:
            notes = [] if is_listed else [self.lms.new_column_note]
            out_of = f"{float(quiz.max_points):g}"
            if maximum is None and self.lms.accepts_percentages:
                notes.append("Scores go as percentages, so they fit whatever the column is out of.")
            elif maximum is None:
                notes.append(f"Scores are out of {out_of}. If the column is not, enter its maximum below.")
            elif maximum != quiz.max_points:
                notes.append(
                    f"That column is out of {float(maximum):g}, so scores out of {out_of} are scaled."
                )
            yield quiz, heading, " ".join(notes).strip()

    def _map_columns(
        self, quizzes: Sequence[Quiz], chosen_column: str, maximum: Decimal | None
    ) -> list[LmsColumn]:
        # Reversed, so that the newest upload takes precedence.
        columns_by_title = {
            _normalize_title(title): lms_column
            for lms_column in self.course.lms_columns[::-1]
            if (title := self.lms.parse_column_title(lms_column))
        }
        columns = []
        for quiz, title in zip(quizzes, list_distinct_titles(quizzes), strict=True):
            column = chosen_column or columns_by_title.get(_normalize_title(title), "")
            listed_maximum = self.lms.parse_column_maximum(column) or Decimal(
                self.course.lms_column_maxima.get(column, 0)
            )
            # A column worth 0 points, as for extra credit, takes the points as they are.
            if not listed_maximum and column in self.course.lms_column_maxima:
                listed_maximum = quiz.max_points
            heading = self.lms.format_heading(title, column)
            columns.append(LmsColumn(quiz, heading, maximum or listed_maximum or None, bool(column)))
        return columns

    def _format_grade(self, points: Cell, out_of: Decimal, maximum: Decimal | None) -> Cell:
        """Scale `points` from `out_of` to the column's `maximum`, or to a percentage if that is unknown."""
        if not (isinstance(points, Decimal) and out_of):
            return points
        if maximum:
            return (points * maximum / out_of).quantize(Decimal("0.01"), ROUND_HALF_UP)
        if self.lms.accepts_percentages:
            return f"{round(points * 100 / out_of, 4).normalize():f}%"
        return points

    def _add_batch(
        self,
        students: list[ExportedStudent],
        grid: ScoreGrid,
        match_errors: dict[int, str],
        possibly_joined_ids: Collection[int],
    ) -> None:
        report, is_missing = self.report, grid.has_status(ScoreStatus.MISSING)
        if self.zeros:
            grid.fill_missing_with_zero()
        is_uncertain = np.array([student.pk in possibly_joined_ids for student in students])
        is_withheld = is_missing & is_uncertain[:, None] & (grid.hundredths == 0)
        grid.hundredths[is_withheld] = np.nan
        report.waiting += int(grid.get_pending_mask().any(axis=1).sum())
        maxima = [to_hundredths(column.quiz.max_points) for column in self.columns]
        for student, points, has_withheld_zero, is_above_maximum in zip(
            students,
            grid.list_points({ScoreStatus.EXCUSED: self.lms.excused}),
            is_withheld.any(axis=1).tolist(),
            (grid.hundredths > maxima).any(axis=1).tolist(),
            strict=True,
        ):
            keys = [self.lms.format_key(getattr(student, name)) for name in self.lms.keys.values()]
            error = match_errors.get(student.pk, "" if any(keys) else f"No usable {self.lms.key_description}")
            row = LmsExportRow(student, keys, points, error or WITHHELD_ZERO_ERROR * has_withheld_zero)
            if row.match_error:
                report.unmatched.append(row)
            if not error and any(cell is not None for cell in points):
                self.rows.append(row)
                report.included += 1
                report.above_maximum += is_above_maximum
            elif not row.match_error:
                report.without_score += 1

    def _group_columns(self) -> list[list[int]]:
        """Return the column indexes of each file. Columns share a file if the same students have grades."""
        indexes_by_mask = defaultdict(list)
        for index in range(len(self.columns)):
            mask = bytes(row.points[index] is not None for row in self.rows)
            if any(mask):
                indexes_by_mask[mask].append(index)
        return list(indexes_by_mask.values()) or [list(range(len(self.columns)))]

    def _find_match_errors(self) -> dict[int, str]:
        """Return the reason by id for each student whose row the LMS could give to someone else."""
        students = self.course.enrollments.filter(role=Role.STUDENT, dropped=False)
        errors = {}
        if students.filter(self_declared=False).exists():
            joined_ids = students.filter(self_declared=True).values_list("pk", flat=True)
            errors = dict.fromkeys(joined_ids, UNMATCHED_JOINER_ERROR)
        duplicate_error = f"Someone else in the course has the same {self.lms.key_description}"
        return errors | dict.fromkeys(self._find_ambiguous_students(), duplicate_error)

    def _find_ambiguous_students(self) -> set[int]:
        """Return the ids of students who share a key. A roster key overrides a self-declared one."""
        students_by_key = defaultdict(list)
        enrollments = self.course.enrollments.filter(role=Role.STUDENT, dropped=False)
        for pk, self_declared, *keys in enrollments.values_list(
            "pk", "self_declared", *self.lms.keys.values()
        ):
            for index, key in enumerate(keys):
                if key:
                    students_by_key[index, key.casefold()].append((pk, self_declared))
        ambiguous_ids = set()
        for duplicates in students_by_key.values():
            if len(duplicates) > 1:
                roster_ids = [pk for pk, self_declared in duplicates if not self_declared]
                ambiguous_ids |= {pk for pk, _ in duplicates if roster_ids != [pk]}
        return ambiguous_ids


def _normalize_title(title: str) -> str:
    return " ".join(title.casefold().split())
