"""The staff page that gives out practice sets, and a student's own set."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from quizzes import permissions
from quizzes.attempts.queries.practice_availability import find_running_exam
from quizzes.attempts.queries.release import get_release_status
from quizzes.attempts.queries.visibility import get_visibility
from quizzes.practice_sets import queries, services
from quizzes.web.error_reporting import report_outcome
from quizzes.web.requests import AuthenticatedRequest

MAX_TARGETS_SHOWN = 12


def manage_practice_sets(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    roles = permissions.INSTRUCTORS if request.method == "POST" else permissions.STAFF
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, roles)
    if request.method == "POST":
        with report_outcome(request):
            services.enqueue_practice_sets(actor, quiz)
        return redirect("practice_sets", quiz_id)
    students = permissions.get_visible_students(actor)
    set_count, target_counts = queries.count_targets(quiz, students)
    exercises = quiz.exercises.filter(enrollment__in=students.values("pk"), marked_at__isnull=False)
    job = queries.find_latest_job(quiz) if actor.is_instructor else None
    context = {
        "actor": actor,
        "quiz": quiz,
        "job": job,
        "is_released": get_release_status(quiz).marks,
        "set_count": set_count,
        "target_counts": target_counts[:MAX_TARGETS_SHOWN],
        "started_count": exercises.values("enrollment").distinct().count(),
        "exercise_count": exercises.count(),
    }
    return render(request, "practice_sets/manage.html", context)


@never_cache
def show_practice_set(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STUDENTS)
    if exam := find_running_exam(actor):
        return render(request, "practice/paused.html", {"actor": actor, "exam": exam})
    # Before release, a student with a set and one without get the same page.
    has_set = get_visibility(actor, quiz).marks and actor.practice_sets.filter(quiz=quiz).exists()
    rows = queries.list_target_statuses(quiz, actor) if has_set else []
    if request.method == "POST":
        targets = {f"{row.target.skill} {row.target.mistake}".strip(): row.target for row in rows}
        if target := targets.get(request.POST.get("target", "").strip()):
            with report_outcome(request):
                return redirect(services.start_targeted_exercise(quiz, actor, target.skill, target.mistake))
        else:
            messages.info(request, "That is no longer in your set.")
        return redirect("practice_set", quiz_id)
    context = {"actor": actor, "quiz": quiz, "rows": rows, "done_count": sum(row.is_done for row in rows)}
    return render(request, "practice_sets/set.html", context)
