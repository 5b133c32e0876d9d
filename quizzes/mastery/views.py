"""A mastery assignment's pages: the student's, its skills, and the class's progress."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from quizzes import permissions
from quizzes.accounts.queries.search import search_people
from quizzes.assignments.services.slots import has_student_work
from quizzes.attempts.queries.policy import get_attempt_policy
from quizzes.attempts.queries.practice_availability import get_available_problems
from quizzes.attempts.views.overview import render_instructions
from quizzes.gradebook.queries.late_days import accepts_late_days
from quizzes.gradebook.queries.scores import MISSING, compute_effective_score, compute_effective_scores
from quizzes.mastery import queries, services
from quizzes.mastery.forms import SkillsForm
from quizzes.models import Enrollment
from quizzes.web.error_reporting import report_form_errors, report_outcome
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 50


@never_cache
def show_assignment(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    roles = permissions.STUDENTS if request.method == "POST" else permissions.MEMBERS
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, roles)
    if not quiz.is_mastery:
        return redirect(quiz)
    if request.method == "POST":
        with report_outcome(request):
            return redirect(services.start_mastery_exercise(quiz, actor, request.POST.get("skill", "")))
        return redirect("mastery", quiz_id)
    policy, now = get_attempt_policy(quiz, actor), timezone.now()
    unfinished = actor.exercises.filter(quiz=quiz, marked_at=None, skipped_at=None)
    context = {
        "actor": actor,
        "quiz": quiz,
        "policy": policy,
        "instructions": render_instructions(quiz.instructions),
        "rows": queries.get_skill_statuses(quiz, [actor])[actor],
        "unfinished_skills": set(unfinished.values_list("skill", flat=True)),
        "score": MISSING if actor.is_staff else compute_effective_score(quiz, actor),
        "days_late": policy.count_days_late(now, actor.course.zone),
        "offers_late_days": not actor.is_staff and accepts_late_days(quiz),
        "denial_reason": policy.get_start_denial_reason(now, used_attempt_count=0),
    }
    return render(request, "mastery/assignment.html", context)


def edit_skills(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    if request.method == "POST" and not actor.is_instructor:
        raise PermissionDenied
    if not quiz.is_mastery:
        return redirect("quiz_problems", quiz_id)
    form = SkillsForm(request.POST or None, quiz)
    if form.is_valid():
        with report_form_errors(form, "skills"):
            services.set_skills(actor, quiz, **form.cleaned_data)
            messages.success(request, "Skills saved.")
            return redirect("mastery_skills", quiz_id)
    students, available = permissions.get_visible_students(actor), get_available_problems(actor)
    reached_counts = queries.count_students_reached(quiz, students)
    context = {
        "actor": actor,
        "quiz": quiz,
        "form": form,
        "started": has_student_work(quiz),
        "student_count": students.count(),
        "rows": [
            (
                status,
                len(queries.select_mastery_problems(actor.course, available, status.slot.skill)),
                reached_counts.get(status.slot.pk, 0),
            )
            for status in queries.get_skill_statuses(quiz, [actor])[actor]
        ],
    }
    return render(request, "mastery/skills.html", context)


@require_GET
def list_student_progress(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    if not quiz.is_mastery:
        return redirect("quiz_attempts", quiz_id)
    students = search_people(permissions.get_visible_students(actor), request.GET.get("q", ""))
    ordered = students.order_by("family_name", "given_name", "pk")
    page = Paginator(ordered, PAGE_SIZE).get_page(request.GET.get("page"))
    statuses = queries.get_skill_statuses(quiz, list(page))
    scores = compute_effective_scores([quiz], Enrollment.objects.filter(pk__in=[row.pk for row in statuses]))
    context = {
        "actor": actor,
        "quiz": quiz,
        "page": page,
        "skills": next(iter(statuses.values()), []),
        "rows": [
            (student, scores.get((student.pk, quiz.pk), MISSING), skills)
            for student, skills in statuses.items()
        ],
    }
    return render(request, "mastery/students.html", context)
