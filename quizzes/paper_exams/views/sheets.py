"""Views for answer sheets: template download, upload and validation report."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from quizzes import permissions
from quizzes.models import AnswerSheet, SheetRow
from quizzes.paper_exams.forms import SheetTemplateForm, SheetUploadForm
from quizzes.paper_exams.services import answer_sheets
from quizzes.paper_exams.tables import iter_template_rows
from quizzes.tabular.reading import MAX_BYTES
from quizzes.web.downloads import build_table_download
from quizzes.web.error_reporting import report_outcome
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 100
MAX_CHANGES_SHOWN = 200

Outcome = SheetRow.Outcome


@require_GET
def download_template(request: AuthenticatedRequest, quiz_id: int) -> HttpResponseBase:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    form = SheetTemplateForm(actor, request.GET)
    if not form.is_valid():
        raise Http404
    rows = iter_template_rows(quiz, form.get_students())
    return build_table_download(rows, f"{quiz.title} answers", form.cleaned_data["format"], as_text=True)


@require_POST
def upload_sheet(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    form = SheetUploadForm(request.POST, request.FILES)
    if form.is_valid():
        file = form.cleaned_data["file"]
        with report_outcome(request):
            return redirect(answer_sheets.upload_sheet(actor, quiz, file.name, file.read(MAX_BYTES + 1)))
    else:
        messages.error(request, "Choose a file that is not empty.")
    return redirect("quiz_paper", quiz.pk)


def show_sheet(request: AuthenticatedRequest, quiz_id: int, sheet_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    sheet = get_object_or_404(permissions.get_visible_sheets(actor, quiz).select_related("job"), pk=sheet_id)
    if request.method == "POST":
        with report_outcome(request):
            answer_sheets.confirm_sheet(actor, sheet)
        return redirect(sheet)
    context = {
        "actor": actor,
        "quiz": quiz,
        "sheet": sheet,
        "job": sheet.job,
        "upload_form": SheetUploadForm(),
    }
    if answer_sheets.is_checked(sheet):
        return render(request, "paper_exams/sheet.html", {**context, **_build_report_context(request, sheet)})
    return render(request, "paper_exams/sheet.html", context)


def _build_report_context(request: AuthenticatedRequest, sheet: AnswerSheet) -> dict[str, object]:
    rows = sheet.rows.select_related("attempt__enrollment").defer("changes").order_by("number")
    counts = answer_sheets.count_outcomes(sheet)
    unused = rows.filter(outcome__in=[Outcome.FAULTY, Outcome.OVERTAKEN])
    in_browser = sheet.quiz.attempts.filter(enrollment=OuterRef("attempt__enrollment"), paper_code="")
    return {
        "counts": counts,
        "ready_count": counts[Outcome.NEW] + counts[Outcome.CHANGED],
        "page": Paginator(unused, PAGE_SIZE).get_page(request.GET.get("page")),
        "changed": rows.filter(outcome=Outcome.CHANGED)[:MAX_CHANGES_SHOWN],
        "online_attempt_count": sheet.rows.filter(Exists(in_browser), outcome=Outcome.NEW).count(),
    }
