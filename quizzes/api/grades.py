from itertools import chain, islice
from typing import Any

from django.http import HttpResponseBase
from rest_framework import serializers

from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, declare_operation
from quizzes.api.inputs import ValidatedData
from quizzes.api.paging import build_page, build_page_serializer
from quizzes.api.selection import PageCursor, ScoresQuery, StudentsQuery, select_quizzes, select_students
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.grade_records import GradeRecord, iter_grade_records
from quizzes.gradebook.queries.rows import list_gradebook_quizzes
from quizzes.gradebook.queries.scores import ScoreStatus
from quizzes.gradebook.tables.grade_sheets import iter_part_rows, iter_score_rows
from quizzes.tabular.writing import XLSX_TYPE, Rows
from quizzes.web.downloads import build_table_download

SPREADSHEET_MEDIA_TYPES = ["text/csv", XLSX_TYPE]
# A workbook is built completely before its first byte is sent, so a larger one risks a proxy timeout.
MAX_XLSX_ROWS = 300_000


class Grade(serializers.Serializer):
    username = serializers.CharField(allow_null=True, help_text="As on the class list.")
    quiz = serializers.CharField(help_text="Its title.")
    points = serializers.FloatField(
        allow_null=True,
        help_text="Null without a grade; `status` says why. Missing work is 0 once it has closed.",
    )
    max_points = serializers.FloatField()
    status = serializers.ChoiceField([status.value for status in ScoreStatus])
    attempts = serializers.IntegerField(help_text="How many were handed in.")
    late = serializers.BooleanField()
    overridden = serializers.BooleanField(help_text="Staff set the total, or excused the student.")
    quiz_id = serializers.IntegerField()
    enrollment_id = serializers.IntegerField()
    student_id = serializers.CharField(allow_null=True)
    email = serializers.CharField(allow_null=True)
    given_name = serializers.CharField()
    family_name = serializers.CharField()
    section = serializers.CharField(allow_null=True)


class GradeQuery(ScoresQuery):
    format = serializers.ChoiceField(
        ["json", "csv", "xlsx"], default="json", help_text="A file has all rows."
    )
    page_size = serializers.IntegerField(min_value=1, max_value=10_000, default=1000)


class SheetQuery(StudentsQuery):
    format = serializers.ChoiceField(["csv", "xlsx"], default="csv")
    zeros = serializers.BooleanField(
        default=False, help_text="Give 0 for unstarted work that has not closed yet, too."
    )


class GradeListView(BaseApiView):
    @declare_operation(
        "list_grades",
        build_page_serializer(Grade),
        query=GradeQuery,
        file_media_types=SPREADSHEET_MEDIA_TYPES,
        is_serialized=True,
    )
    def get(self, request: TokenRequest, course_id: int, query: ValidatedData) -> Any:
        """A row for each student and quiz. A student gets their own released grades only."""
        actor = permissions.get_enrollment_or_404(request.user, course_id)
        quizzes, students = select_quizzes(actor, query.get("quiz_id")), select_students(actor, query)
        # Ignored for students: the time of a mark's change is withheld, and a release can occur without a
        # write.
        since = query.get("changed_since") if actor.is_staff else None
        if query["format"] == "xlsx" and students.count() * len(quizzes) > MAX_XLSX_ROWS:
            raise BusinessRuleError(
                f"A workbook can hold {MAX_XLSX_ROWS:,} grades. Ask for CSV, or for one quiz."
            )
        if query["format"] != "json":
            rows: Rows = chain(
                [GradeRecord._fields], iter_grade_records(actor, quizzes, students, since=since)
            )
            return build_table_download(rows, f"{actor.course.title} grades", query["format"], bom=False)
        start, page_size = PageCursor.parse_query(actor, quizzes, query), query["page_size"]
        students = students.filter(pk__gte=start.row)
        if not since:  # one row per student and quiz, so these students fill the page
            students = students.filter(pk__in=students.order_by("pk")[: page_size // (len(quizzes) or 1) + 2])
        records = iter_grade_records(actor, quizzes, students, since=since)
        remaining_records = (
            row for row in records if (row.enrollment_id, row.quiz_id) > (start.row, start.quiz_id)
        )
        page_rows = list(islice(remaining_records, page_size + 1))
        last = page_rows[page_size - 1] if len(page_rows) > page_size else None
        cursor = str(start._replace(row=last.enrollment_id, quiz_id=last.quiz_id)) if last else None
        return build_page(request, [row._asdict() for row in page_rows[:page_size]], cursor)


class GradebookExportView(BaseApiView):
    @declare_operation("export_gradebook", None, query=SheetQuery, file_media_types=SPREADSHEET_MEDIA_TYPES)
    def get(self, request: TokenRequest, course_id: int, query: ValidatedData) -> HttpResponseBase:
        """The gradebook as a spreadsheet: a row for each student, a column for each quiz. For staff."""
        actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
        rows = iter_score_rows(
            actor.course, list_gradebook_quizzes(actor.course), select_students(actor, query), query["zeros"]
        )
        return build_table_download(rows, f"{actor.course.title} grades", query["format"], bom=False)


class PartMarksExportView(BaseApiView):
    @declare_operation("export_marks", None, query=SheetQuery, file_media_types=SPREADSHEET_MEDIA_TYPES)
    def get(self, request: TokenRequest, quiz_id: int, query: ValidatedData) -> HttpResponseBase:
        """One quiz as a spreadsheet: a row for each attempt, a column for each part. For staff."""
        actor, _ = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
        [quiz] = select_quizzes(actor, quiz_id)
        rows = iter_part_rows(quiz, select_students(actor, query), query["zeros"])
        return build_table_download(rows, f"{quiz.title} marks", query["format"], bom=False)
