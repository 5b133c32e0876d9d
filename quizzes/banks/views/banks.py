"""Views that list, share, import and export banks."""

from collections.abc import Iterable
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, F, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from engine.api import MAX_BYTES, ProblemError
from quizzes import permissions
from quizzes.banks.forms.banks import BankForm, BankImportForm, ProblemSearchForm
from quizzes.banks.queries.catalog import get_builtin_problems
from quizzes.banks.services import bank_files, bank_imports, banks
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Bank, Problem
from quizzes.web.downloads import build_yaml_download
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 100


def list_all_problems(request: AuthenticatedRequest) -> HttpResponse:
    permissions.require_teacher(request.user)
    return _render_stored_problems(
        request, permissions.get_visible_problems(request.user), heading="Your problems"
    )


def list_bank_problems(request: AuthenticatedRequest, bank_id: int) -> HttpResponse:
    bank = permissions.get_bank_or_404(request.user, bank_id)
    return _render_stored_problems(request, bank.problems.all(), heading=bank.title, bank=bank)


def list_builtin_problems(request: AuthenticatedRequest) -> HttpResponse:
    permissions.require_teacher(request.user)
    return _render_problem_list(
        request, get_builtin_problems().values(), heading="Built-in problems", is_builtin=True
    )


def _render_stored_problems(
    request: AuthenticatedRequest, problems: QuerySet[Problem], **context: Any
) -> HttpResponse:
    shows_archived = "archived" in request.GET
    listed = problems.filter(archived=shows_archived).annotate(is_sound=F("latest__is_sound"))
    context |= problems.aggregate(
        archived_count=Count("pk", filter=Q(archived=True)),
        waiting_count=Count("pk", filter=Q(latest__is_sound=None)),
    )
    if request.htmx:
        return render(request, "banks/list.html#audit_progress", context)
    context["shows_archived"] = shows_archived
    return _render_problem_list(request, listed.order_by("-latest_id"), **context)


def _render_problem_list(
    request: AuthenticatedRequest, problems: Iterable[Problem], **context: Any
) -> HttpResponse:
    search = ProblemSearchForm(request.GET, problems)
    context |= {
        "search": search,
        "page": Paginator(search.list_matches(), PAGE_SIZE).get_page(request.GET.get("page")),
        "banks": permissions.get_visible_banks(request.user).select_related("owner").order_by("pk"),
    }
    return render(request, "banks/list.html", context)


def create_bank(request: AuthenticatedRequest) -> HttpResponse:
    permissions.require_teacher(request.user)
    return _handle_bank_form(request, Bank(owner=request.user), "New bank")


def edit_bank_settings(request: AuthenticatedRequest, bank_id: int) -> HttpResponse:
    bank = permissions.get_bank_or_404(request.user, bank_id, as_owner=True)
    return _handle_bank_form(request, bank, f"Share or rename {bank.title}")


def _handle_bank_form(request: AuthenticatedRequest, bank: Bank, heading: str) -> HttpResponse:
    form = BankForm(request.POST or None, bank)
    if form.is_valid():
        banks.save_bank(bank, form.cleaned_data["shared_with"])
        return redirect(bank)
    return render(request, "banks/settings.html", {"form": form, "bank": bank, "heading": heading})


@require_POST
def delete_bank(request: AuthenticatedRequest, bank_id: int) -> HttpResponse:
    bank = permissions.get_bank_or_404(request.user, bank_id, as_owner=True)
    try:
        banks.delete_bank(bank)
    except BusinessRuleError as error:
        messages.error(request, str(error))
        return redirect(bank)
    messages.success(request, f"Deleted “{bank}”.")
    return redirect("banks")


def export_bank(request: AuthenticatedRequest, bank_id: int) -> HttpResponse:
    bank = permissions.get_bank_or_404(request.user, bank_id)
    return build_yaml_download(bank.title, bank_files.export_bank(bank))


def import_bank(request: AuthenticatedRequest) -> HttpResponse:
    permissions.require_teacher(request.user)
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = BankImportForm(request.user, *posted, initial={"bank": request.GET.get("bank")})
    errors: Iterable[tuple[str, str]] = ()
    if form.is_valid():
        data = form.cleaned_data["file"].read(MAX_BYTES + 1)
        if bank_imports.MAX_INLINE_IMPORT_BYTES < len(data) <= MAX_BYTES:
            job = bank_imports.enqueue_import(request.user, data, form.cleaned_data["bank"])
            return redirect("bank_import_status", job.pk)
        try:
            imported = bank_files.import_bank(request.user, data, form.cleaned_data["bank"])
        except ProblemError as error:
            errors = error.errors
        else:
            messages.success(request, str(imported))
            return redirect(imported.bank)
    return render(request, "banks/import.html", {"form": form, "errors": errors})


def show_import_status(request: AuthenticatedRequest, job_id: int) -> HttpResponse:
    job = permissions.get_user_job_or_404(request.user, job_id, bank_imports.JOB_KIND)
    if not request.htmx:
        return render(request, "banks/import_status.html", {"job": job, **job.result})
    if job.is_active:
        return render(request, "banks/import_status.html#progress")
    return HttpResponseClientRefresh()
