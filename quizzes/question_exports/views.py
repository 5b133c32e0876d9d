"""Views that start an export of questions, show what it left out, and serve its file."""

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from engine.api import EXPORT_FORMATS, load_builtin_specs
from quizzes import permissions
from quizzes.banks.views.previews import get_preview_conventions
from quizzes.exceptions import BusinessRuleError
from quizzes.files.responses import build_file_response
from quizzes.question_exports import queries, services
from quizzes.question_exports.forms import QuestionExportForm
from quizzes.web.requests import AuthenticatedRequest


def export_problem(request: AuthenticatedRequest, problem_id: int) -> HttpResponse:
    problem = permissions.get_problem_or_404(request.user, problem_id)
    return _start_export(request, queries.select_problem(problem, get_preview_conventions(request.user)))


def export_builtin(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    permissions.require_teacher(request.user)
    if slug not in load_builtin_specs():
        raise Http404
    return _start_export(request, queries.select_builtin(slug, get_preview_conventions(request.user)))


def export_bank(request: AuthenticatedRequest, bank_id: int) -> HttpResponse:
    bank = permissions.get_bank_or_404(request.user, bank_id)
    return _start_export(request, queries.select_bank(bank, get_preview_conventions(request.user)))


def export_quiz(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    _, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
    return _start_export(request, queries.select_quiz(quiz))


def _start_export(request: AuthenticatedRequest, selection: queries.ExportSelection) -> HttpResponse:
    form = QuestionExportForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        values = form.cleaned_data
        try:
            job = services.request_export(
                request.user,
                selection,
                format_name=values["format"],
                count=values["count"],
                seed=values["seed"],
            )
        except BusinessRuleError as error:
            form.add_error(None, str(error))
        else:
            return redirect("question_export", job.pk)
    context = {"form": form, "selection": selection, "formats": EXPORT_FORMATS.values()}
    return render(request, "question_exports/new.html", context)


def show_export(request: AuthenticatedRequest, job_id: int) -> HttpResponse:
    job = permissions.get_user_job_or_404(request.user, job_id, services.JOB_KIND)
    if request.htmx:
        return (
            render(request, "question_exports/show.html#progress")
            if job.is_active
            else HttpResponseClientRefresh()
        )
    context = {
        "job": job,
        "file": queries.get_export_file(job),
        "format": EXPORT_FORMATS[job.payload["format"]],
    }
    return render(request, "question_exports/show.html", context)


def download_export(request: AuthenticatedRequest, job_id: int) -> HttpResponseBase:
    stored_file = queries.get_export_file(
        permissions.get_user_job_or_404(request.user, job_id, services.JOB_KIND)
    )
    if stored_file is None:
        raise Http404
    return build_file_response(stored_file)
