"""Views that request the PDF of papers or keys, show its progress, and download it."""

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET

from quizzes import permissions
from quizzes.files.responses import build_file_response
from quizzes.models import Enrollment, Printout, Quiz
from quizzes.paper_exams.forms import PrintForm
from quizzes.paper_exams.services import printouts
from quizzes.web.error_reporting import report_form_errors
from quizzes.web.requests import AuthenticatedRequest


def print_papers(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    is_post = request.method == "POST"
    form = PrintForm(actor, quiz, request.POST if is_post else None, initial=request.GET.dict())
    if form.is_valid():
        with report_form_errors(form):
            options = {name: form.cleaned_data[name] for name in ("page_size", "keys")}
            return redirect(printouts.request_printout(actor, quiz, form.get_papers(), **options))
    context = {"actor": actor, "quiz": quiz, "form": form, "keys": bool(form["keys"].value())}
    return render(request, "paper_exams/print.html", context)


@require_GET
def show_printout(request: AuthenticatedRequest, quiz_id: int, printout_id: int) -> HttpResponse:
    actor, quiz, printout = _get_printout_or_404(request, quiz_id, printout_id)
    context = {"actor": actor, "quiz": quiz, "printout": printout, "job": printout.job}
    return render(request, "paper_exams/printout.html", context | {"pdf": printouts.get_pdf(printout)})


@require_GET
def download_printout(request: AuthenticatedRequest, quiz_id: int, printout_id: int) -> HttpResponseBase:
    if (pdf := printouts.get_pdf(_get_printout_or_404(request, quiz_id, printout_id)[2])) is None:
        raise Http404
    return build_file_response(pdf)


def _get_printout_or_404(
    request: AuthenticatedRequest, quiz_id: int, printout_id: int
) -> tuple[Enrollment, Quiz, Printout]:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    visible = quiz.printouts.filter(job__in=permissions.get_visible_jobs(actor)).select_related("job")
    return actor, quiz, get_object_or_404(visible, pk=printout_id)
