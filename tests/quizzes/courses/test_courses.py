from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from engine.catalog.builtin import load_builtin_specs, load_course_outline
from engine.problem import CompiledProblem
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.courses.services import add_builtin_quizzes
from quizzes.models import Course, Problem, SlotProblem
from tests.factories import CORRECT_ANSWERS, create_graded_attempt, make_quiz

BERLIN = ZoneInfo("Europe/Berlin")
SETTINGS = {
    "title": "Stats",
    "time_zone": "UTC",
    "notation": "sse",
    "mse_divisor": "n",
    "number_format": "auto",
    "software": "r",
}


def test_create_course_with_ready_made_adds_builtin_quizzes(instructor, client_for):
    client_for(instructor).post(reverse("new_course"), SETTINGS | {"ready_made": "on"})
    course = Course.objects.get(title="Stats")
    assert course.enrollments.get(role="instructor").user == instructor.user
    created_quizzes = [
        (quiz.title, quiz.slots.count(), quiz.published) for quiz in course.quizzes.order_by("pk")
    ]
    assert created_quizzes == [(plan.title, len(plan.problems), False) for plan in load_course_outline()]


def test_builtin_quizzes_use_bounded_queries_and_share_problems(instructor, django_assert_max_num_queries):
    for _ in range(2):
        with django_assert_max_num_queries(16):
            quizzes = add_builtin_quizzes(instructor)
    for quiz, plan in zip(quizzes, load_course_outline(), strict=True):
        slots = [(slot.position, slot.entries.get().version.spec, slot.points) for slot in quiz.slots.all()]
        specs = [load_builtin_specs()[slug] for slug in plan.problems]
        assert slots == [
            (position, spec, sum(part.points for part in CompiledProblem(spec).parts))
            for position, spec in enumerate(specs, 1)
        ]
    assert Problem.objects.count() == len({slug for plan in load_course_outline() for slug in plan.problems})


def test_copy_course_keeps_local_times_across_dst_and_omits_attempts(instructor, student, client_for):
    Course.objects.update(time_zone="Europe/Berlin")
    due = datetime(2027, 1, 11, 9, tzinfo=BERLIN)
    quiz = make_quiz(instructor, due_at=due, marks_release="withheld", marks_released=True)
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    url = reverse("copy_course", args=[quiz.course_id])
    client_for(instructor).post(url, {"title": "Summer", "starts": "2027-06-07"})
    copy = Course.objects.get(title="Summer").quizzes.get()
    assert copy.due_at == datetime(2027, 6, 7, 9, tzinfo=BERLIN)
    assert (copy.published, copy.marks_released, copy.max_points) == (False, False, 4)
    assert (copy.attempts.count(), copy.course.enrollments.count()) == (0, 1)


def test_convention_change_skips_started_quizzes(instructor, student, client_for):
    started, unstarted = make_quiz(instructor), make_quiz(instructor)
    start_attempt(started, student)
    client_for(instructor).post(
        reverse("course_settings", args=[unstarted.course_id]), SETTINGS | {"mse_divisor": "df"}
    )
    divisors = [
        SlotProblem.objects.get(slot__quiz=quiz).conventions["mse_divisor"] for quiz in (started, unstarted)
    ]
    assert divisors == ["n", "df"]


def test_student_dashboard_groups_quizzes_and_hides_unreleased_grades(instructor, student, client_for):
    day, now = timedelta(days=1), timezone.now()
    make_quiz(instructor, title="Later", due_at=now + 2 * day)
    make_quiz(instructor, title="Sooner", due_at=now + day)
    make_quiz(instructor, title="Not open", opens_at=now + day)
    start_attempt(make_quiz(instructor, title="Begun"), student)
    create_graded_attempt(make_quiz(instructor, title="Marked", points=17), student, CORRECT_ANSWERS)
    create_graded_attempt(
        make_quiz(instructor, title="Held", points=83.25, marks_release="withheld"), student, CORRECT_ANSWERS
    )
    page = client_for(student).get(reverse("home"))
    titles = {
        name: [row.quiz.title for row in rows] for name, rows in vars(page.context["dashboard"]).items()
    }
    assert titles == {
        "in_progress": ["Begun"],
        "due": ["Sooner", "Later"],
        "upcoming": ["Not open"],
        "practice": [],
        "finished": ["Held", "Marked"],
    }
    assert "<strong>17</strong>" in page.text
    assert "83.25" not in page.text


def test_quiz_list_query_count_is_independent_of_quiz_count(instructor, student, client_for):
    def queries():
        counts = []
        for enrollment in (instructor, student):
            client = client_for(enrollment)
            with CaptureQueriesContext(connection) as captured:
                client.get(enrollment.course.get_absolute_url())
            counts.append(len(captured))
        return counts

    create_graded_attempt(make_quiz(instructor), student, CORRECT_ANSWERS)
    baseline_counts = queries()
    for _ in range(2):
        create_graded_attempt(make_quiz(instructor), student, CORRECT_ANSWERS)
    assert queries() == baseline_counts
