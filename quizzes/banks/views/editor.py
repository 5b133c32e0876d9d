"""Problem editor views. Every button posts the whole form, so no input is lost."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect, retarget

from engine.api import FAMILIES, FUNCTIONS, Conventions, ProblemError, load_builtin_specs
from quizzes import permissions
from quizzes.assignments.services.version_updates import propagate_to_quizzes
from quizzes.attempts.forms.proctoring import parse_int_param
from quizzes.banks.forms.editor import ProblemEditor, build_initial_spec
from quizzes.banks.queries.versions import diff_specs
from quizzes.banks.services import banks
from quizzes.banks.views.fits import summarize_fit
from quizzes.banks.views.previews import VariantPreview, get_preview_conventions, make_preview
from quizzes.models import Problem, Quiz
from quizzes.web.error_reporting import report_outcome
from quizzes.web.requests import AuthenticatedRequest

MAX_NOTES_SHOWN = 3


def create_problem(request: AuthenticatedRequest) -> HttpResponseBase:
    permissions.require_teacher(request.user)
    quiz = _get_origin_quiz(request)
    bank = (
        permissions.get_bank_or_404(request.user, parse_int_param(request.GET, "bank"))
        if "bank" in request.GET
        else None
    )
    if request.GET.get("builtin") in load_builtin_specs():
        editor = _build_editor(request, load_builtin_specs()[request.GET["builtin"]])
    elif request.GET.get("family") in FAMILIES:
        editor = _build_editor(request, build_initial_spec(request.GET["family"]))
    else:
        families = [(family.name, family.label, family.summary) for family in FAMILIES.values()]
        return render(request, "banks/families.html", {"families": families, "quiz": quiz})
    if request.POST.get("action") == "save" and editor.compile_problem(Conventions()):
        problem = banks.create_problem(
            bank or banks.ensure_personal_bank(request.user), editor.spec, request.user
        )
        return _redirect_after_save(request, problem)
    return _render_editor(
        request, editor, quiz, back_url=(bank.get_absolute_url() if bank else reverse("banks"))
    )


def edit_problem(request: AuthenticatedRequest, problem_id: int) -> HttpResponseBase:
    problem = permissions.get_problem_or_404(request.user, problem_id)
    quiz = _get_origin_quiz(request)
    base_version = get_object_or_404(
        problem.versions, number=parse_int_param(request.POST, "opened") or problem.current.number
    )
    editor = _build_editor(request, base_version.spec)
    context: dict[str, Any] = {"problem": problem, "opened": base_version.number}
    action = request.POST.get("action")
    if action == "save_copy" and editor.compile_problem(Conventions()):
        return _redirect_after_save(request, banks.create_problem(problem.bank, editor.spec, request.user))
    if action in {"save", "save_over"} and editor.compile_problem(Conventions()):
        base_version_number = (
            parse_int_param(request.POST, "seen") if action == "save_over" else base_version.number
        )
        try:
            banks.save_problem_version(
                problem, editor.spec, request.user, base_version_number=base_version_number
            )
        except banks.VersionConflictError as conflict:
            context |= {
                "conflict": conflict,
                "conflicting_changes": diff_specs(base_version.spec, conflict.latest.spec),
            }
        else:
            return _redirect_after_save(request, problem)
    return _render_editor(request, editor, quiz, back_url=problem.get_absolute_url(), **context)


def _build_editor(request: AuthenticatedRequest, spec: dict[str, Any]) -> ProblemEditor:
    return ProblemEditor(spec, request.POST or None, request.FILES)


def _render_editor(
    request: AuthenticatedRequest, editor: ProblemEditor, quiz: Quiz | None, **context: Any
) -> HttpResponseBase:
    context["editor"] = editor
    if request.htmx.target == "settings":
        return render(request, "banks/edit.html#settings", context)
    action = request.POST.get("action", "")
    was_rejected = action.startswith("save") and editor.errors
    preview = _try_build_preview(request, editor, quiz)
    if preview and action == "download":
        return preview.download_data()
    context |= {"preview": preview, "fit": preview and summarize_fit(preview.problem), "functions": FUNCTIONS}
    is_preview = request.htmx.target == "preview"
    if is_preview and preview:
        return render(request, "banks/edit.html#preview", context)
    if is_preview:
        # Keep the last valid preview: it lists the placeholder names that the author needs for a fix.
        return retarget(render(request, "banks/edit.html#preview_errors", context), "#preview-faults")
    if quiz:
        context |= {"quiz": quiz, "back_url": reverse("quiz_problems", args=[quiz.pk])}
    return render(request, "banks/edit.html", context | {"was_rejected": was_rejected})


def _try_build_preview(
    request: AuthenticatedRequest, editor: ProblemEditor, quiz: Quiz | None
) -> VariantPreview | None:
    problem = editor.compile_problem(get_preview_conventions(request.user, quiz))
    try:
        return make_preview(request, problem) if problem else None
    except ProblemError as error:
        editor.record_errors(error)
        return None


def _redirect_after_save(request: AuthenticatedRequest, problem: Problem) -> HttpResponseBase:
    url = _finish_save(request, problem)
    if not request.htmx:
        return redirect(url)
    # editor.js stays on the saved version instead, if the author has typed since the request was sent.
    headers = {"Editor-Url": _get_editor_url(request, problem), "Editor-Version": problem.current.number}
    return HttpResponseClientRedirect(url, headers=headers)


def _get_editor_url(request: AuthenticatedRequest, problem: Problem) -> str:
    query = {name: request.GET[name] for name in ("quiz", "regrade") if name in request.GET}
    return reverse("edit_problem", args=[problem.pk], query=query)


def _finish_save(request: AuthenticatedRequest, problem: Problem) -> str:
    """Update quizzes, add status messages and return the URL to redirect to.

    That is the editor for a draft, else the originating regrade or quiz, else the problem page.
    """
    quiz = _get_origin_quiz(request)
    if not problem.current.is_sound:
        messages.warning(request, "Saved as a draft: the check found faults.")
        return _get_editor_url(request, problem)
    messages.success(request, f"Checked and saved “{problem}”.")
    update_quizzes(request, problem, quiz)
    if regrade_quiz_id := parse_int_param(request.GET, "regrade"):
        return reverse("quiz_regrade", args=[regrade_quiz_id], query={"fixed": problem.pk})
    if not quiz:
        return problem.get_absolute_url()
    if notes := problem.current.audit["notes"]:
        messages.info(
            request,
            " ".join(["Notes from the check.", *notes[:MAX_NOTES_SHOWN]])
            + " …" * (len(notes) > MAX_NOTES_SHOWN),
        )
    return reverse("quiz_problems", args=[quiz.pk])


def update_quizzes(request: AuthenticatedRequest, problem: Problem, origin_quiz: Quiz | None = None) -> None:
    with report_outcome(request):
        changed = propagate_to_quizzes(request.user, problem, origin_quiz)
        if titles := [f"“{quiz.title}”" for quiz in changed if quiz != origin_quiz]:
            messages.info(request, f"These draft quizzes now have this version: {', '.join(titles)}.")


def _get_origin_quiz(request: AuthenticatedRequest) -> Quiz | None:
    if "quiz" not in request.GET:
        return None
    quiz_id = parse_int_param(request.GET, "quiz")
    return permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)[1]
