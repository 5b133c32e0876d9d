from typing import Any

from rest_framework import serializers

from engine.api import ENCODING_LABELS
from quizzes import permissions
from quizzes.accounts.queries.search import search_people
from quizzes.api.endpoints import BaseApiView, TokenRequest, UploadApiView, declare_operation
from quizzes.api.inputs import (
    BodyReader,
    DryRun,
    Input,
    NullableTextField,
    TimestampField,
    ValidatedData,
    validate_form,
)
from quizzes.api.paging import PageQuery, build_page_serializer, paginate_queryset
from quizzes.enrollments.forms.rosters import RosterForm
from quizzes.enrollments.services import members, rosters
from quizzes.models import Enrollment


class Identity(serializers.Serializer):
    email = NullableTextField()
    username = NullableTextField()
    student_id = NullableTextField()
    given_name = serializers.CharField()
    family_name = serializers.CharField()
    lms_id = NullableTextField()
    section = NullableTextField()


class Student(Identity):
    enrollment_id = serializers.IntegerField(source="pk")
    dropped = serializers.BooleanField()
    has_account = serializers.SerializerMethodField()
    self_declared = serializers.BooleanField(help_text="Joined by code: the details are their own word.")
    updated_at = serializers.DateTimeField()

    def get_has_account(self, student: Enrollment) -> bool:
        return student.user_id is not None


class StudentQuery(PageQuery):
    search = serializers.CharField(required=False, max_length=100, help_text="In names, IDs and addresses.")
    section = serializers.CharField(required=False, source="section__name")
    dropped = serializers.BooleanField(default=False, help_text="List those who were dropped instead.")
    changed_since = TimestampField(required=False, source="updated_at__gte")


class Dropping(Input):
    dropped = serializers.BooleanField()


class RosterUpload(DryRun):
    file = serializers.FileField(help_text="A class list from an LMS or a spreadsheet, up to 10 MB.")
    encoding = serializers.ChoiceField(
        list(ENCODING_LABELS), required=False, help_text="Of a text file that is not Unicode or Windows-1252."
    )


class Listed(Identity):
    row = serializers.IntegerField(help_text="In the file.")
    outcome = serializers.ChoiceField(["add", "change", "same", "skip"])
    reason = serializers.CharField(help_text="What changes, or why it is skipped.")


class Counts(serializers.Serializer):
    add = serializers.IntegerField()
    change = serializers.IntegerField()
    same = serializers.IntegerField()
    skip = serializers.IntegerField()


class RosterReport(serializers.Serializer):
    dry_run = serializers.BooleanField()
    encoding = serializers.CharField(help_text="What the file was decoded as.")
    counts = Counts()
    people = Listed(many=True, help_text="The students in the file, each once.")
    skipped = Listed(many=True, help_text="Every row that was not imported.")
    absent = Student(many=True, help_text="In the course but not in the file. They are not dropped.")


class RosterView(UploadApiView):
    @declare_operation("list_students", build_page_serializer(Student), query=StudentQuery)
    def get(self, request: TokenRequest, course_id: int, query: ValidatedData) -> Any:
        """The class list. For staff; assistants get their own sections."""
        actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
        students = search_people(
            permissions.get_visible_students(actor, with_dropped=True), query.pop("search", "")
        )
        return paginate_queryset(request, students.select_related("section"), query)

    @declare_operation("import_roster", RosterReport, query=DryRun, body=RosterUpload)
    def post(self, request: TokenRequest, course_id: int, query: ValidatedData, body: BodyReader) -> Any:
        """Add and update students from a file. Importing it twice changes nothing. For instructors."""
        actor, payload = (
            permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS),
            body(),
        )
        sheet = validate_form(RosterForm({}, request.FILES, encoding=payload.get("encoding", ""))).sheet
        dry_run = payload["dry_run"] or query["dry_run"]
        plan = (
            rosters.build_import_plan(actor.course, sheet) if dry_run else rosters.import_roster(actor, sheet)
        )
        return {
            "dry_run": dry_run,
            "encoding": sheet.encoding,
            "counts": plan.counts,
            "people": [_serialize_roster_line(line) for line in plan.lines if not line.person.skipped],
            "skipped": [_serialize_roster_line(line) for line in plan.lines if line.outcome == "skip"],
            "absent": plan.absent,
        }


class StudentDetailView(BaseApiView):
    @declare_operation("get_student", Student)
    def get(self, request: TokenRequest, enrollment_id: int) -> Enrollment:
        """One student. For staff."""
        return permissions.get_student_or_404(request.user, enrollment_id)[1]

    @declare_operation("drop_student", Student, body=Dropping)
    def patch(self, request: TokenRequest, enrollment_id: int, body: BodyReader) -> Enrollment:
        """Drop a student, which keeps their work, or restore them. For instructors."""
        actor, student = permissions.get_student_or_404(request.user, enrollment_id, permissions.INSTRUCTORS)
        if body().get("dropped", student.dropped) != student.dropped:
            (members.restore_enrollment if student.dropped else members.drop_enrollment)(actor, student)
        return Enrollment.objects.get(pk=enrollment_id)


def _serialize_roster_line(line: rosters.RosterImportLine) -> ValidatedData:
    person = {name: getattr(line.person, name) for name in ["row", *rosters.IMPORTED_FIELDS]}
    return person | {"outcome": line.outcome, "reason": line.reason}
