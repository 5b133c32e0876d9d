"""The manual grading queue, and the view in which a student requests a review."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_GET, require_POST

from engine.api import Verdict
from quizzes import permissions
from quizzes.attempts.queries.visibility import get_attempt_visibility
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.gradebook.forms.overrides import ReviewRequestForm
from quizzes.gradebook.queries.marking_queue import get_failed_attempts, list_manual_grading_groups
from quizzes.gradebook.queries.review_requests import get_unanswered_review_requests
from quizzes.gradebook.queries.rows import list_gradebook_quizzes
from quizzes.gradebook.services import marking_queue
from quizzes.rubrics.queries.markers import list_own_attempt_ids
from quizzes.web.error_reporting import report_form_errors
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 25


@require_GET
def show_marking_queue(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
    students = permissions.get_visible_students(actor)
    groups = list_manual_grading_groups(list_gradebook_quizzes(actor.course), students)
    text_groups = [group for group in groups if group.verdict == Verdict.FOR_STAFF]
    failed = get_failed_attempts(students).select_related("enrollment", "quiz").order_by("pk")
    context = {
        "actor": actor,
        "text_groups": list(zip(text_groups, list_own_attempt_ids(actor, text_groups), strict=True)),
        "unreadable_groups": [group for group in groups if group.verdict == Verdict.UNREADABLE],
        "page": Paginator(get_unanswered_review_requests(students), PAGE_SIZE).get_page(
            request.GET.get("page")
        ),
        "failed_attempts": Paginator(failed, PAGE_SIZE).page(1),
    }
    return render(request, "gradebook/queue.html", context)


@require_POST
def retry_marking(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
    count = marking_queue.retry_marking(permissions.get_visible_students(actor, with_dropped=True))
    messages.success(
        request, f"Marking {count} attempt{pluralize(count)} again. Any that fail will come back here."
    )
    return redirect("queue", course_id)


def request_review(request: AuthenticatedRequest, attempt_id: int, position: int, part: str) -> HttpResponse:
    attempt = permissions.get_user_attempt_or_404(request.user, attempt_id)
    item = get_object_or_404(attempt.items.select_related("entry"), position=position)
    problem = get_displayed_problem(item.entry)
    requested_part = next((candidate for candidate in problem.parts if candidate.name == part), None)
    if requested_part is None or not get_attempt_visibility(attempt).answers:
        raise Http404
    form = ReviewRequestForm(request.POST or None)
    if form.is_valid():
        with report_form_errors(form):
            marking_queue.create_review_request(item, part, form.cleaned_data["message"])
            messages.success(request, "Your request has been sent. The reply will appear under that part.")
            return redirect(attempt)
    context = {
        "actor": attempt.enrollment,
        "attempt": attempt,
        "title": problem.spec.title,
        "part": requested_part,
        "form": form,
    }
    return render(request, "gradebook/request_review.html", context)
