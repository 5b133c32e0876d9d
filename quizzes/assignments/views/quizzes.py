"""Staff views for quiz settings, result release and accommodations."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from quizzes.accounts.queries.search import search_people
from quizzes.assignments.forms.quizzes import AccommodationForm, NewQuizForm, QuizSettingsForm
from quizzes.assignments.forms.release import ReleaseForm
from quizzes.assignments.services import quizzes
from quizzes.assignments.views.slots import initialize_quiz_problems
from quizzes.attempts.queries.monitoring import group_by_stage
from quizzes.attempts.queries.policy import build_attempt_policy
from quizzes.attempts.queries.release import get_release_status
from quizzes.courses.services import copy_quiz
from quizzes.models import Quiz
from quizzes.permissions import INSTRUCTORS, get_enrollment_or_404, get_quiz_or_404, get_visible_students
from quizzes.web.error_reporting import report_form_errors, report_outcome
from quizzes.web.requests import AuthenticatedRequest


def create_quiz(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = get_enrollment_or_404(request.user, course_id, INSTRUCTORS)
    form = NewQuizForm(request.POST or None)
    if form.is_valid():
        return initialize_quiz_problems(request, actor, quizzes.create_quiz(actor, **form.cleaned_data))
    return render(request, "assignments/new.html", {"actor": actor, "form": form})


def edit_quiz_settings(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    # A copy, since the form writes to its instance even when it is invalid.
    form = QuizSettingsForm(request.POST or None, actor.course.zone, instance=Quiz.objects.get(pk=quiz_id))
    if form.is_valid():
        with report_form_errors(form, "opens_at"):
            quizzes.update_quiz(actor, quiz, **form.changed_values)
            messages.success(request, "Settings saved.")
            return redirect("quiz_problems", quiz_id)
    return render(request, "assignments/settings.html", {"actor": actor, "quiz": quiz, "form": form})


@require_POST
def publish_quiz(request: AuthenticatedRequest, quiz_id: int, published: bool) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    with report_outcome(
        request, "Published. Students can see it now." if published else "It is a draft again."
    ):
        quizzes.update_quiz(actor, quiz, published=published)
    return redirect("quiz_problems", quiz_id)


def release_results(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    form = ReleaseForm(request.POST if request.method == "POST" else None, quiz)
    if form.is_valid():
        release_level = request.POST.get("show")
        marks, solutions = release_level in ("marks", "solutions"), release_level == "solutions"
        quizzes.update_quiz(actor, quiz, marks_released=marks, solutions_released=solutions)
        messages.success(request, "Released." if marks else "The quiz's own settings decide again.")
        return redirect("quiz_problems", quiz_id)
    stages = group_by_stage(quiz, get_visible_students(actor))
    context = {
        "form": form,
        "released": get_release_status(quiz),
        "in_progress_count": stages["In progress"].count(),
        "not_started_count": stages["Not started"].count(),
    }
    return render(request, "assignments/release.html", {"actor": actor, "quiz": quiz, **context})


@require_POST
def clone_quiz(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    return redirect("quiz_settings", copy_quiz(actor, quiz, title=f"{quiz.title[:190]} (copy)").pk)


def delete_quiz(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    if request.method != "POST":
        return render(request, "assignments/delete.html", {"actor": actor, "quiz": quiz})
    with report_outcome(request, f"Deleted “{quiz.title}”."):
        quizzes.delete_quiz(actor, quiz)
    return redirect(actor.course)


def list_accommodations(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    students = get_visible_students(actor).order_by("family_name", "given_name")
    by_student = {row.enrollment_id: row for row in quiz.accommodations.all()}
    query = request.GET.get("q", "").strip()
    listed = students.filter(Q(pk__in=by_student) | ~Q(time_multiplier=1))
    if query:
        listed = search_people(students, query)[:50]
    policies = {pk: build_attempt_policy(quiz, 1, row) for pk, row in by_student.items()}
    rows = [(student, by_student.get(student.pk), policies.get(student.pk)) for student in listed]
    context = {"query": query, "rows": rows}
    return render(request, "assignments/accommodations.html", {"actor": actor, "quiz": quiz, **context})


def edit_accommodation(request: AuthenticatedRequest, quiz_id: int, enrollment_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    student = get_object_or_404(get_visible_students(actor), pk=enrollment_id)
    row = quiz.accommodations.filter(enrollment=student).first()
    form = AccommodationForm(
        request.POST or None,
        quiz,
        instance=row,
        initial={"time_multiplier": float(student.time_multiplier)},
    )
    if not form.is_valid():
        context = {"actor": actor, "quiz": quiz, "student": student, "form": form}
        return render(request, "assignments/accommodate.html", context)
    quizzes.set_time_multiplier(actor, student, form.cleaned_data.pop("time_multiplier"))
    quizzes.set_accommodation(actor, quiz, student, **form.cleaned_data)
    messages.success(request, f"Saved for {student}.")
    return redirect("quiz_accommodations", quiz_id)
