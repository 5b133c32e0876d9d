"""Practice views: select a skill, answer an exercise and review its marks."""

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from engine.api import SKILLS, choose_next_skill
from quizzes import permissions
from quizzes.analytics.queries.progress import get_student_progress
from quizzes.attempts.forms.answers import parse_answers
from quizzes.attempts.queries.answers import compute_json_size
from quizzes.attempts.queries.practice_availability import (
    find_running_exam,
    get_available_problems,
    get_exercise_problem,
    is_exercise_withheld,
)
from quizzes.attempts.queries.visibility import get_visibility
from quizzes.banks.queries.compiled_problems import list_answerable_parts
from quizzes.exceptions import BusinessRuleError
from quizzes.mastery.queries import get_skill_statuses, list_credited_parts
from quizzes.mastery.services import mark_mastery_exercise, start_mastery_exercise
from quizzes.models import Enrollment, Exercise
from quizzes.practice.services import BlankAnswersError, mark_exercise, start_exercise
from quizzes.practice.views.progress import build_skill_rows
from quizzes.practice_sets.services import start_targeted_exercise
from quizzes.web.cards import build_marked_card, build_parse_response, build_problem_card
from quizzes.web.downloads import build_variant_download
from quizzes.web.error_reporting import report_outcome
from quizzes.web.requests import AuthenticatedRequest

MAX_ANSWER_BYTES = 50_000
RECENT_EXERCISE_COUNT = 5


def show_practice(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STUDENTS)
    if request.method == "POST":
        return _start_and_redirect(request, actor, request.POST.get("skill", ""))
    if exam := find_running_exam(actor):
        return render(request, "practice/paused.html", {"actor": actor, "exam": exam})
    problems_by_skill, progress = get_available_problems(actor), get_student_progress(actor)
    rows = build_skill_rows(progress.levels, problems_by_skill)
    recommended = choose_next_skill(progress.levels, problems_by_skill)
    recent_exercises = actor.exercises.exclude(skipped_at__isnull=False, marked_at=None).order_by(
        "-created_at"
    )
    context = {
        "actor": actor,
        "rows": rows,
        "recommended": next((row for row in rows if row.name == recommended), None),
        "mistake": next((mistake for mistake in progress.mistakes if mistake.skill == recommended), None),
        "recent_exercises": recent_exercises.defer("variant", "answers")[:RECENT_EXERCISE_COUNT],
    }
    return render(request, "practice/practice.html", context)


@never_cache
def show_exercise(request: AuthenticatedRequest, course_id: int, exercise_id: int) -> HttpResponse:
    exercise = permissions.get_exercise_or_404(request.user, course_id, exercise_id)
    actor, problem, error = exercise.enrollment, get_exercise_problem(exercise), None
    assignment = exercise.quiz if exercise.quiz and exercise.quiz.is_mastery else None
    # A mastery exercise is skipped only when its problem is withheld, and must not count afterwards.
    if is_exercise_withheld(exercise) or (assignment and exercise.skipped_at):
        return render(request, "practice/withheld.html", {"actor": actor, "link": _get_parent_url(exercise)})
    if request.method == "POST":
        exercise.answers = parse_answers(request.POST, list_answerable_parts(problem))
        try:
            if compute_json_size(exercise.answers) > MAX_ANSWER_BYTES:
                raise BusinessRuleError("These answers are too long to mark. Shorten them to 50 kB in all.")
            mark_answers = mark_mastery_exercise if assignment else mark_exercise
            mark_answers(exercise, exercise.answers, allow_blanks="anyway" in request.POST)
            return redirect(exercise)
        except BusinessRuleError as exception:
            error = exception
    if exam := find_running_exam(actor):
        return render(request, "practice/paused.html", {"actor": actor, "exam": exam})
    context = {
        "actor": actor,
        "exercise": exercise,
        "skill": SKILLS[exercise.skill],
        "assignment": assignment,
        "parent_url": _get_parent_url(exercise),
        "mistake": exercise.mistake if exercise.quiz and get_visibility(actor, exercise.quiz).marks else "",
    }
    if exercise.marked_at and not error:
        card = build_marked_card(problem, exercise.variant, exercise.answers)
        if not assignment:
            practised = {skill for skill, _, _ in exercise.results}
            context["rows"] = [
                row for row in build_skill_rows(get_student_progress(actor).levels) if row.name in practised
            ]
    else:
        card = build_problem_card(
            problem, exercise.variant, exercise.answers, hints=not assignment or assignment.hints
        )
        context |= {"error": error, "has_blanks": isinstance(error, BlankAnswersError)}
    if assignment:
        credited_names = {part.name for part in list_credited_parts(problem, exercise.skill)}
        statuses = get_skill_statuses(assignment, [actor])[actor]
        context |= {
            "rows": [status for status in statuses if status.slot.skill == exercise.skill],
            "credited_letters": [part.letter for part in card.parts if part.name in credited_names],
        }
    card.read_url, card.data_url = (f"{exercise.get_absolute_url()}{name}/" for name in ("read", "data"))
    return render(request, "practice/exercise.html", context | {"card": card})


@require_POST
def start_similar_exercise(request: AuthenticatedRequest, course_id: int, exercise_id: int) -> HttpResponse:
    exercise = permissions.get_exercise_or_404(request.user, course_id, exercise_id)
    quiz, student = exercise.quiz, exercise.enrollment
    if quiz is None:
        return _start_and_redirect(request, student, after=exercise)
    with report_outcome(request):
        if quiz.is_mastery:
            return redirect(start_mastery_exercise(quiz, student, exercise.skill))
        return redirect(
            start_targeted_exercise(quiz, student, exercise.skill, exercise.mistake, after=exercise)
        )
    return redirect(_get_parent_url(exercise))


@require_GET
def parse_exercise_answer(request: AuthenticatedRequest, course_id: int, exercise_id: int) -> HttpResponse:
    exercise = permissions.get_exercise_or_404(request.user, course_id, exercise_id)
    return build_parse_response(get_exercise_problem(exercise), exercise.variant, request.GET)


@require_GET
def download_exercise_data(
    request: AuthenticatedRequest, course_id: int, exercise_id: int
) -> HttpResponseBase:
    exercise = permissions.get_exercise_or_404(request.user, course_id, exercise_id)
    if is_exercise_withheld(exercise):
        raise Http404
    return build_variant_download(get_exercise_problem(exercise), exercise.variant, "practice data")


def _get_parent_url(exercise: Exercise) -> str:
    """Return the URL of the page that `exercise` was started from."""
    if exercise.quiz is None:
        return reverse("practice", args=[exercise.enrollment.course_id])
    return reverse("mastery" if exercise.quiz.is_mastery else "practice_set", args=[exercise.quiz_id])


def _start_and_redirect(
    request: AuthenticatedRequest, actor: Enrollment, skill: str = "", after: Exercise | None = None
) -> HttpResponse:
    with report_outcome(request):
        return redirect(start_exercise(actor, skill, after=after))
    return redirect("practice", actor.course_id)
