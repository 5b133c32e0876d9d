"""Views for one problem: preview, version history, copy, move, archive and export."""

from contextlib import suppress
from itertools import pairwise
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from engine.api import CompiledProblem, ProblemError, dump_problem, load_builtin_specs
from quizzes import permissions
from quizzes.attempts.forms.proctoring import parse_int_param
from quizzes.banks.queries.catalog import get_builtin_problems
from quizzes.banks.queries.compiled_problems import compile_version
from quizzes.banks.queries.versions import diff_specs, list_editable_quizzes, list_quizzes_using
from quizzes.banks.services import banks
from quizzes.banks.views.editor import update_quizzes
from quizzes.banks.views.fits import format_significant
from quizzes.banks.views.previews import get_preview_conventions, make_preview
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Quiz, Role, User
from quizzes.web.downloads import build_yaml_download
from quizzes.web.requests import AuthenticatedRequest

VERSIONS_PER_PAGE = 20


def show_problem(
    request: AuthenticatedRequest, problem_id: int, version_id: int | None = None
) -> HttpResponseBase:
    problem = permissions.get_problem_or_404(request.user, problem_id)
    version = get_object_or_404(problem.versions, pk=version_id) if version_id else problem.current
    uses = list_quizzes_using(problem)
    course_ids = (
        permissions.filter_active_enrollments(request.user)
        .filter(role__in=permissions.STAFF)
        .values("course")
    )
    context = {
        "problem": problem,
        "version": version,
        "is_usable": version == problem.latest and version.is_sound and not problem.archived,
        **_build_quiz_menu_context(request.user, uses),
        "uses": uses.filter(course__in=course_ids).select_related("course"),
        "other_uses": uses.exclude(course__in=course_ids).count,
    }
    if problem.bank.owner_id == request.user.pk:
        context["other_banks"] = permissions.get_visible_banks(request.user).exclude(pk=problem.bank_id)
    compiled_problem = compile_version(version.pk, get_preview_conventions(request.user))
    spread = version.audit.get("spread", {})
    context["spread"] = [
        (part.label, _format_spread(spread[part.name]))
        for part in compiled_problem.parts
        if part.name in spread
    ]
    return _render_with_preview(request, compiled_problem, "banks/problem.html", context)


def _build_quiz_menu_context(user: User, uses: QuerySet[Quiz]) -> dict[str, Any]:
    """Return the context of the "Add to a quiz" menu: the newest quizzes not in `uses`, and the courses."""
    quizzes = list_editable_quizzes(user).filter(course__archived=False).exclude(pk__in=uses.values("pk"))
    enrollments = (
        permissions.filter_active_enrollments(user)
        .filter(role=Role.INSTRUCTOR, course__archived=False)
        .order_by("-course_id")
    )
    return {
        "quizzes": quizzes.select_related("course").order_by("-pk")[:30],
        "courses": [enrollment.course for enrollment in enrollments],
    }


def _format_spread(spread: dict[str, float]) -> dict[str, str]:
    return {name: format_significant(value) for name, value in spread.items()}


def show_builtin_problem(request: AuthenticatedRequest, slug: str) -> HttpResponseBase:
    permissions.require_teacher(request.user)
    if slug not in load_builtin_specs():
        raise Http404
    problem = CompiledProblem(load_builtin_specs()[slug], get_preview_conventions(request.user))
    context = {
        "problem": get_builtin_problems()[slug],
        **_build_quiz_menu_context(request.user, Quiz.objects.none()),
    }
    return _render_with_preview(request, problem, "banks/builtin.html", context)


def _render_with_preview(
    request: AuthenticatedRequest, problem: CompiledProblem, template: str, context: dict[str, Any]
) -> HttpResponseBase:
    # Variant generation can fail for a draft. Its audit reports the cause.
    with suppress(ProblemError):
        context["preview"] = preview = make_preview(request, problem)
        if request.POST.get("action") == "download":
            return preview.download_data()
    return render(request, "banks/_preview.html" if request.htmx else template, context)


@require_POST
def copy_builtin(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    permissions.require_teacher(request.user)
    if slug not in load_builtin_specs():
        raise Http404
    copy = banks.copy_builtin(request.user, slug)
    messages.success(request, f"This is your own copy, in “{copy.bank}”.")
    return redirect(copy)


@require_POST
def clone_problem(request: AuthenticatedRequest, problem_id: int) -> HttpResponse:
    copy = banks.clone_problem(permissions.get_problem_or_404(request.user, problem_id), request.user)
    return redirect("edit_problem", copy.pk)


@require_POST
def archive_problem(request: AuthenticatedRequest, problem_id: int) -> HttpResponse:
    problem = permissions.get_problem_or_404(request.user, problem_id)
    banks.archive_problem(problem, archived="archived" in request.POST)
    return redirect(problem)


@require_POST
def move_problem(request: AuthenticatedRequest, problem_id: int, bank_id: int) -> HttpResponse:
    problem = permissions.get_problem_or_404(request.user, problem_id)
    permissions.get_bank_or_404(request.user, problem.bank_id, as_owner=True)
    banks.move_problem(problem, permissions.get_bank_or_404(request.user, bank_id))
    messages.success(request, f"Moved to “{problem.bank}”.")
    return redirect(problem)


def export_problem(request: AuthenticatedRequest, problem_id: int) -> HttpResponse:
    problem = permissions.get_problem_or_404(request.user, problem_id)
    return build_yaml_download(problem.title, dump_problem(problem.current.spec))


def show_problem_history(request: AuthenticatedRequest, problem_id: int) -> HttpResponse:
    problem = permissions.get_problem_or_404(request.user, problem_id)
    versions = problem.versions.select_related("author").order_by("-number")
    page = Paginator(versions, VERSIONS_PER_PAGE).get_page(request.GET.get("page"))
    page_versions = list(page)
    previous = versions.filter(number__lt=page_versions[-1].number).first() or page_versions[-1]
    compared = [(new, diff_specs(old.spec, new.spec)) for new, old in pairwise([*page_versions, previous])]
    return render(request, "banks/history.html", {"problem": problem, "page": page, "versions": compared})


@require_POST
def restore_version(request: AuthenticatedRequest, problem_id: int, version_id: int) -> HttpResponse:
    problem = permissions.get_problem_or_404(request.user, problem_id)
    version = get_object_or_404(problem.versions, pk=version_id)
    try:
        banks.save_problem_version(
            problem, version.spec, request.user, base_version_number=parse_int_param(request.POST, "opened")
        )
    except BusinessRuleError as error:
        messages.error(request, f"Not restored. {error}")
        return redirect("problem_history", problem.pk)
    messages.success(request, f"The problem is again as it was in version {version.number}.")
    if problem.current.is_sound:
        update_quizzes(request, problem)
    return redirect(problem)
