from datetime import timedelta
from decimal import Decimal

import pytest
from django.urls import reverse

from quizzes.assignments.services.quizzes import delete_quiz, set_accommodation, update_quiz
from quizzes.attempts.services.lifecycle import close_expired_attempts, start_attempt
from quizzes.attempts.services.proctoring import reopen_attempt
from quizzes.courses.services import copy_course
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.scores import compute_effective_score
from quizzes.gradebook.services.overrides import excuse_student
from quizzes.mastery.services import mark_mastery_exercise, set_skills, start_mastery_exercise
from quizzes.models import Attempt, Quiz, SkillProgress
from quizzes.paper_exams.services.papers import create_papers
from quizzes.practice.services import mark_exercise, start_exercise
from quizzes.regrades.services.regrades import create_regrade
from tests.attempt_helpers import add_to_now
from tests.factories import RANDOM, TEXTBOOK, make_quiz, run_jobs
from tests.homework_helpers import (
    build_exercise_answers,
    complete_mastery_exercise,
    make_mastery_quiz,
    use_builtin_specs,
)
from tests.quizzes.api.support import TokenApiClient


@pytest.fixture(autouse=True)
def _use_small_catalog(monkeypatch):
    use_builtin_specs(
        monkeypatch, random=RANDOM, fixed=TEXTBOOK | {"parts": ["slope", "prediction"]} | {"predict_at": [3]}
    )


@pytest.fixture
def assignment(instructor):
    return make_mastery_quiz(instructor, ["line", "r-squared"])


def get_score(quiz, student):
    return compute_effective_score(Quiz.objects.get(pk=quiz.pk), student)[:2]


def reach_skill(quiz, student, skill="line"):
    for _ in range(quiz.mastery_problem_count):
        complete_mastery_exercise(quiz, student, skill)


def test_each_reached_skill_earns_its_points(assignment, instructor, student):
    assert get_score(assignment, student) == ("missing", None)
    for _ in range(2):
        complete_mastery_exercise(assignment, student)
    assert get_score(assignment, student) == ("in_progress", None)
    complete_mastery_exercise(assignment, student)
    assert get_score(assignment, student) == ("graded", 5)
    with pytest.raises(BusinessRuleError, match="already"):
        start_mastery_exercise(assignment, student, "line")

    reach_skill(assignment, student, "r-squared")

    [grade] = TokenApiClient(instructor).list_results(f"courses/{student.course_id}/grades/")
    assert (grade["points"], grade["max_points"]) == (10, 10)


def test_level_weights_latest_results_and_counts_solution_as_zero(assignment, student):
    for correct_count in (0, 1, 2):
        complete_mastery_exercise(assignment, student, correct_count=correct_count)
    assert SkillProgress.objects.get().mean == pytest.approx((1 + 0.7 * 0.5) / (1 + 0.7 + 0.49))
    assert get_score(assignment, student)[1] is None


def test_skip_reload_and_resubmission_give_no_choice_of_problem(client_for, assignment, student):
    client, url = client_for(student), reverse("mastery", args=[assignment.pk])
    exercise_url = client.post(url, {"skill": "line"}).url
    assert (
        client.post(url, {"skill": "line"}).url == client.post(f"{exercise_url}another/").url == exercise_url
    )
    exercise = student.exercises.get()
    assert start_exercise(student, "line") != exercise

    assert "counts as 0" in client.post(exercise_url, {"anyway": ""}, follow=True).text
    mark_mastery_exercise(exercise, build_exercise_answers(exercise))

    assert list(SkillProgress.objects.values_list("mean", "problem_count")) == [(0, 1)]


def test_ordinary_practice_earns_no_credit(assignment, student):
    for _ in range(3):
        exercise = start_exercise(student, "line")
        mark_exercise(exercise, build_exercise_answers(exercise))
    assert get_score(assignment, student) == ("missing", None)


def test_problem_with_fixed_answers_is_never_assigned(assignment, instructor, student):
    assert {complete_mastery_exercise(assignment, student, correct_count=0).slug for _ in range(8)} == {
        "random"
    }
    with pytest.raises(BusinessRuleError, match="no problem whose answers change"):
        make_mastery_quiz(instructor, ["prediction"])


def test_published_exam_does_not_block_assignment_but_sitting_it_does(assignment, instructor, student):
    exam = make_quiz(instructor, [RANDOM], kind="exam")
    exercise = start_mastery_exercise(assignment, student, "line")
    start_attempt(exam, student)
    with pytest.raises(BusinessRuleError, match="paused"):
        mark_mastery_exercise(exercise, build_exercise_answers(exercise))


def test_closing_grades_started_work_and_extension_reopens_it(assignment, instructor, student, classmate):
    exercise = start_mastery_exercise(assignment, student, "line")
    update_quiz(instructor, assignment, closes_at=add_to_now(hours=-1))
    with pytest.raises(BusinessRuleError, match="has closed"):
        mark_mastery_exercise(exercise, build_exercise_answers(exercise))
    close_expired_attempts(Attempt.objects.all())
    run_jobs()
    assert [get_score(assignment, row) for row in (student, classmate)] == [("graded", 0), ("missing", 0)]

    set_accommodation(instructor, assignment, student, closes_at=add_to_now(days=1))
    excuse_student(instructor, assignment, classmate, "Ill")
    assert start_mastery_exercise(assignment, student, "line") == exercise
    reach_skill(assignment, student)

    assert [get_score(assignment, row) for row in (student, classmate)] == [("graded", 5), ("excused", None)]


@pytest.mark.parametrize(("late_penalty", "expected"), [(20, 8), (60, 5)])
def test_late_skill_never_lowers_score(assignment, instructor, student, late_penalty, expected):
    reach_skill(assignment, student)
    Attempt.objects.update(submitted_at=add_to_now(days=-1))
    update_quiz(instructor, assignment, due_at=add_to_now(hours=-1), late_penalty=late_penalty)
    reach_skill(assignment, student, "r-squared")
    assert get_score(assignment, student)[1] == expected


def test_operations_that_would_change_earned_credit_are_refused(assignment, instructor, student):
    reach_skill(assignment, student)
    for operation in (
        lambda: update_quiz(instructor, assignment, mastery_percent=99),
        lambda: update_quiz(instructor, assignment, counted="first"),
        lambda: update_quiz(instructor, assignment, kind="homework"),
        lambda: update_quiz(instructor, make_quiz(instructor), kind="mastery"),
        lambda: set_skills(instructor, assignment, ["line"], Decimal(1)),
        lambda: create_regrade(instructor, assignment),
        lambda: create_papers(instructor, assignment, student.course.enrollments.all()),
        lambda: reopen_attempt(instructor, Attempt.objects.get(), 5),
        lambda: start_attempt(assignment, student),
        lambda: delete_quiz(instructor, assignment),
    ):
        with pytest.raises(BusinessRuleError):
            operation()
    assert get_score(assignment, student) == ("graded", 5)


def test_quiz_and_attempt_pages_render(client_for, assignment, instructor, student):
    reach_skill(assignment, student)
    attempt, client = Attempt.objects.get(), client_for(instructor)
    quiz_routes = (
        "quiz_problems quiz_settings quiz_attempts quiz_insight quiz_regrade quiz_paper add_problems"
    )
    for url in (
        *(reverse(route, args=[assignment.pk]) for route in quiz_routes.split()),
        *(reverse(route, args=[attempt.pk]) for route in ("inspect_attempt", "manage_attempt")),
        *(reverse(route, args=[student.course_id]) for route in ("gradebook", "queue", "course_insight")),
    ):
        assert client.get(url, follow=True).status_code == 200, url
    assert TokenApiClient(student).list_results(f"courses/{student.course_id}/attempts/")[0]["points"] == 5
    client = client_for(student)
    assert "Reached" in client.get(attempt.get_absolute_url(), follow=True).text
    assert client.get(student.course.get_absolute_url()).context["dashboard"].due[0].quiz == assignment


def test_copied_course_keeps_skills_and_level(instructor):
    make_mastery_quiz(instructor, mastery_percent=70)
    copy = copy_course(instructor, title="Next", term="", shift=timedelta()).course.quizzes.get()
    assert (copy.mastery_percent, copy.slots.get().skill, copy.max_points) == (70, "line", 5)


def test_rest_creates_and_publishes_assignment(instructor):
    api, quizzes_path = TokenApiClient(instructor), f"courses/{instructor.course_id}/quizzes/"
    api.send_json("post", quizzes_path, 409, title="Lines", kind="mastery", time_limit=5)
    path = f"quizzes/{api.send_json('post', quizzes_path, 201, title='Lines', kind='mastery')['id']}/"
    api.send_json("put", f"{path}skills/", 400, skills=["juggling"], points=2)
    api.send_json("put", f"{path}skills/", skills=["r-squared", "line"], points=2)
    assert api.send_json("patch", path, published=True, mastery_percent=90)["max_points"] == 4
    assert [slot["skill"] for slot in api.list_results(f"{path}slots/")] == ["line", "r-squared"]
