from typing import Any

from django.http import HttpResponseBase
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError

from engine.api import EXPORT_FORMATS, MAX_EXPORT_VARIANTS, load_builtin_specs
from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, declare_operation
from quizzes.api.inputs import BodyReader, IdField, Input, ValidatedData
from quizzes.banks.views.previews import get_preview_conventions
from quizzes.exceptions import BusinessRuleError
from quizzes.files.responses import build_file_response
from quizzes.models import Job, User
from quizzes.question_exports import queries, services
from quizzes.question_exports.forms import DEFAULT_COUNT

SOURCE_FIELDS = ("problem_id", "builtin", "bank_id", "quiz_id")


class NewQuestionExport(Input):
    """Give exactly one of `problem_id`, `builtin`, `bank_id` and `quiz_id`."""

    problem_id = IdField(required=False)
    builtin = serializers.CharField(required=False, help_text="The slug of a built-in problem.")
    bank_id = IdField(required=False)
    quiz_id = IdField(required=False)
    format = serializers.ChoiceField(list(EXPORT_FORMATS))
    count = serializers.IntegerField(
        min_value=1,
        max_value=MAX_EXPORT_VARIANTS,
        default=DEFAULT_COUNT,
        help_text="Variants of each problem.",
    )
    seed = serializers.IntegerField(min_value=0, max_value=services.MAX_SEED, required=False)


class QuestionExport(serializers.Serializer):
    id = serializers.IntegerField()
    state = serializers.ChoiceField(Job.State.values)
    active = serializers.BooleanField(help_text="Poll until this is false.")
    error = serializers.CharField(help_text="Why it failed.")
    seed = serializers.IntegerField()
    variant_count = serializers.IntegerField(allow_null=True, help_text="Of all problems, once it is done.")
    limitations = serializers.ListField(child=serializers.CharField(), help_text="What that LMS cannot do.")
    notes = serializers.ListField(child=serializers.CharField(), help_text="What was changed or left out.")


class QuestionExportCreateView(BaseApiView):
    @declare_operation("create_question_export", QuestionExport, body=NewQuestionExport, status=202)
    def post(self, request: TokenRequest, body: BodyReader) -> dict[str, Any]:
        """Start an export of a problem, a bank or a quiz as Moodle XML or Canvas QTI. For instructors."""
        values = body()
        job = services.request_export(
            request.user,
            _select_source(request.user, values),
            format_name=values["format"],
            count=values["count"],
            seed=values.get("seed"),
        )
        return _describe_export(job)


class QuestionExportDetailView(BaseApiView):
    @declare_operation("get_question_export", QuestionExport)
    def get(self, request: TokenRequest, job_id: int) -> dict[str, Any]:
        """An export that you started, with what it left out. It is kept for a day."""
        return _describe_export(permissions.get_user_job_or_404(request.user, job_id, services.JOB_KIND))


class QuestionExportFileView(BaseApiView):
    @declare_operation("download_question_export", None, file_media_types=["application/octet-stream"])
    def get(self, request: TokenRequest, job_id: int) -> HttpResponseBase:
        """The file of a finished export."""
        job = permissions.get_user_job_or_404(request.user, job_id, services.JOB_KIND)
        if stored_file := queries.get_export_file(job):
            return build_file_response(stored_file)
        if job.state == Job.State.DONE:
            raise NotFound("The file has expired. Start the export again.")
        raise BusinessRuleError("The export is not finished yet." if job.is_active else job.error)


def _select_source(user: User, values: ValidatedData) -> queries.ExportSelection:
    if sum(name in values for name in SOURCE_FIELDS) != 1:
        raise ValidationError(f"Give exactly one of {', '.join(SOURCE_FIELDS)}.")
    if "quiz_id" in values:
        return queries.select_quiz(
            permissions.get_quiz_or_404(user, values["quiz_id"], permissions.INSTRUCTORS)[1]
        )
    conventions = get_preview_conventions(user)
    if "bank_id" in values:
        return queries.select_bank(permissions.get_bank_or_404(user, values["bank_id"]), conventions)
    if "problem_id" in values:
        return queries.select_problem(permissions.get_problem_or_404(user, values["problem_id"]), conventions)
    permissions.require_teacher(user)
    if values["builtin"] not in load_builtin_specs():
        raise ValidationError({"builtin": ["No built-in problem has this slug."]})
    return queries.select_builtin(values["builtin"], conventions)


def _describe_export(job: Job) -> dict[str, Any]:
    return {
        "id": job.pk,
        "state": job.state,
        "active": job.is_active,
        "error": job.error,
        "seed": job.payload["seed"],
        "variant_count": job.result.get("variant_count"),
        "limitations": EXPORT_FORMATS[job.payload["format"]].limitations,
        "notes": job.result.get("notes", []),
    }
