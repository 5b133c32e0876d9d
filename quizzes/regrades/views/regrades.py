from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from quizzes.assignments.services.slots import has_student_work
from quizzes.models import Regrade
from quizzes.permissions import INSTRUCTORS, get_quiz_or_404, get_visible_banks
from quizzes.regrades.forms import RegradeForm
from quizzes.regrades.services import regrades
from quizzes.regrades.services.marking_rules import describe_changes
from quizzes.web.error_reporting import report_form_errors, report_outcome
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 50
ACTIONS = {
    "apply": regrades.apply_regrade,
    "undo": regrades.undo_regrade,
    "discard": lambda actor, regrade: regrades.discard_regrade(regrade),
}


def create_regrade(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    form = RegradeForm(request.POST or None, quiz, edited_problem_id=request.GET.get("fixed", ""))
    if form.is_valid():
        options = {name: form.cleaned_data[name] for name in ("never_lower", "reason")}
        with report_form_errors(form):
            return redirect(regrades.create_regrade(actor, quiz, form.build_rules(), **options))
    history = quiz.regrades.exclude(state=Regrade.State.DISCARDED).defer("changes").select_related("author")
    context = {
        "form": form,
        "history": history.order_by("-edition"),
        "has_student_work": has_student_work(quiz),
        "visible_bank_ids": set(get_visible_banks(request.user).values_list("pk", flat=True)),
    }
    return render(request, "regrades/plan.html", {"actor": actor, "quiz": quiz, **context})


def show_regrade(request: AuthenticatedRequest, quiz_id: int, edition: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    regrade = get_object_or_404(quiz.regrades.select_related("job"), edition=edition)
    comparison = regrades.get_comparison(actor, regrade)
    low_marks = comparison.low_staff_marks
    page = Paginator(comparison.changes, PAGE_SIZE).get_page(request.GET.get("page"))
    students = actor.course.enrollments.in_bulk(
        {row.enrollment_id for row in page} | {mark.enrollment_id for mark in low_marks}
    )
    context = {
        "actor": actor,
        "quiz": quiz,
        "regrade": regrade,
        "rules": list(describe_changes(quiz.pk, regrade.before, regrade.after)),
        "old_max": comparison.max_before,
        "new_max": comparison.max_after,
        "counts": comparison.counts,
        "digest": comparison.decreases_digest,
        "page": page,
        "rows": [(students[row.enrollment_id], row) for row in page if row.enrollment_id in students],
        "low_marks": [(students[mark.enrollment_id], mark) for mark in low_marks],
    }
    return render(request, "regrades/show.html", context)


@require_POST
def run_regrade_action(
    request: AuthenticatedRequest, quiz_id: int, edition: int, action: str
) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    regrade = get_object_or_404(quiz.regrades.defer("changes"), edition=edition)
    with report_outcome(request):
        if action == "apply" and "seen" in request.GET:
            regrades.require_same_decreases(actor, regrade, request.GET["seen"])
        ACTIONS[action](actor, regrade)
    return redirect("quiz_regrade", quiz.pk) if action == "discard" else redirect(regrade)
