import time

from django.http import HttpResponseBase
from rest_framework import serializers
from rest_framework.response import Response

from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, UploadApiView, declare_operation
from quizzes.api.grades import SPREADSHEET_MEDIA_TYPES
from quizzes.api.inputs import BodyReader, DryRun, Input, ValidatedData
from quizzes.api.jobs import JobSerializer
from quizzes.exceptions import BusinessRuleError
from quizzes.files.responses import build_file_response
from quizzes.models import Job
from quizzes.paper_exams.queries import get_default_page_size, get_papers
from quizzes.paper_exams.services import printouts, scans
from quizzes.paper_exams.services.answer_sheets import upload_sheet
from quizzes.paper_exams.services.paper_entry import withdraw_paper
from quizzes.paper_exams.services.papers import create_papers
from quizzes.paper_exams.tables import iter_template_rows
from quizzes.tabular.reading import MAX_BYTES
from quizzes.web.downloads import build_table_download
from quizzes.web.request_limits import allow_request_bytes

MAX_WAIT_SECONDS = 60
POLL_SECONDS = 0.25


class NewPapers(Input):
    paper_only = serializers.BooleanField(required=False, help_text="Nobody can start it in a browser.")


class PaperExportQuery(Input):
    format = serializers.ChoiceField(["pdf"], default="pdf")
    page_size = serializers.ChoiceField(
        ["a4", "letter"], required=False, help_text="By the course's time zone."
    )
    keys = serializers.BooleanField(default=False, help_text="The keys, in place of the papers.")
    wait = serializers.IntegerField(
        min_value=0,
        max_value=MAX_WAIT_SECONDS,
        default=MAX_WAIT_SECONDS,
        help_text="Seconds to wait for the PDF.",
    )


class ScanFile(Input):
    file = serializers.FileField(help_text="A PDF, JPEG, PNG, TIFF, WebP or HEIC file, up to 250 MB.")


class TemplateQuery(Input):
    format = serializers.ChoiceField(["csv", "xlsx"], default="csv")


class SheetUpload(DryRun):
    file = serializers.FileField(help_text="The filled template, as CSV or XLSX, up to 10 MB.")
    skip_faulty = serializers.BooleanField(
        default=False, help_text="Store the other rows. Without this, one faulty row stops them all."
    )


class PaperCreateView(BaseApiView):
    @declare_operation("make_papers", JobSerializer, body=NewPapers, status=202)
    def post(self, request: TokenRequest, quiz_id: int, body: BodyReader) -> Job:
        """Make a coded paper for each student who has none, to print from its page. For instructors."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
        return create_papers(actor, quiz, permissions.get_visible_students(actor), **body())


class PaperExportView(BaseApiView):
    @declare_operation(
        "export_papers",
        JobSerializer,
        query=PaperExportQuery,
        status=202,
        file_media_types=["application/pdf"],
    )
    def get(self, request: TokenRequest, quiz_id: int, query: ValidatedData) -> HttpResponseBase:
        """The papers as one PDF. If it is not ready in time, status 202 and its job: ask again. For staff."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
        printout = printouts.request_printout(
            actor,
            quiz,
            get_papers(quiz, permissions.get_visible_students(actor)),
            page_size=query.get("page_size") or get_default_page_size(actor.course),
            keys=query["keys"],
        )
        job, deadline = printout.job, time.monotonic() + query["wait"]
        while job.is_active and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            job.refresh_from_db(fields=["state", "error"])
        if pdf := printouts.get_pdf(printout):
            return build_file_response(pdf)
        if not job.is_active:
            raise BusinessRuleError(job.error or "Making the PDF was cancelled.")
        return Response(JobSerializer(job).data, 202, headers={"Retry-After": "5"})


@allow_request_bytes(scans.MAX_UPLOAD_BYTES)
class ScanUploadView(UploadApiView):
    @declare_operation("upload_scans", JobSerializer, body=ScanFile, status=202)
    def post(self, request: TokenRequest, quiz_id: int, body: BodyReader) -> Job:
        """Read and mark scanned papers. The job's `result` counts their pages. For staff."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
        body()
        return scans.upload_scans(actor, quiz, request.FILES.getlist("file"))


class PaperWithdrawView(BaseApiView):
    @declare_operation("withdraw_paper", None, status=204)
    def post(self, request: TokenRequest, attempt_id: int) -> None:
        """Withdraw a paper's answers, so that it is not entered and has no score. For staff."""
        withdraw_paper(*permissions.get_student_attempt_or_404(request.user, attempt_id))


class AnswerSheetExportView(BaseApiView):
    @declare_operation(
        "export_answer_sheet", None, query=TemplateQuery, file_media_types=SPREADSHEET_MEDIA_TYPES
    )
    def get(self, request: TokenRequest, quiz_id: int, query: ValidatedData) -> HttpResponseBase:
        """An answer sheet to fill in, with a row for each paper. For staff."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
        rows = iter_template_rows(quiz, permissions.get_visible_students(actor))
        return build_table_download(rows, f"{quiz.title} answers", query["format"], as_text=True, bom=False)


class AnswerSheetUploadView(UploadApiView):
    @declare_operation("upload_answer_sheet", JobSerializer, query=DryRun, body=SheetUpload, status=202)
    def post(self, request: TokenRequest, quiz_id: int, query: ValidatedData, body: BodyReader) -> Job | None:
        """Check, store and mark a filled sheet. The job's `result` lists faults by row. For staff."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
        payload = body()
        name, content = payload["file"].name, payload["file"].read(MAX_BYTES + 1)
        apply = not (payload["dry_run"] or query["dry_run"])
        return upload_sheet(actor, quiz, name, content, apply=apply, skip_faulty=payload["skip_faulty"]).job
