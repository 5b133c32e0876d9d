import json

import pytest
from django.urls import reverse

from quizzes.accounts.queries.personal_data import export_person, find_person
from quizzes.assignments.services.quizzes import create_quiz
from quizzes.assignments.services.slots import add_problems
from quizzes.attempts.queries.practice_availability import get_available_problems
from quizzes.mastery.services import start_mastery_exercise
from quizzes.models import Enrollment, Exercise, Quiz, Role, SkillProgress
from quizzes.practice.services import set_practice_problems, start_exercise
from tests.attempt_helpers import add_to_now
from tests.factories import RANDOM, TEXTBOOK, enroll_user, make_course, make_quiz, make_version
from tests.homework_helpers import make_mastery_quiz, use_builtin_specs


@pytest.fixture
def problem(monkeypatch, instructor):
    use_builtin_specs(monkeypatch)
    problem = make_version(instructor.user, RANDOM).problem
    set_practice_problems(instructor, [problem.pk])
    return problem


def add_to_draft_exam(instructor, problem):
    exam = create_quiz(instructor, "Final", "exam")
    add_problems(instructor, exam, [problem])
    return exam


def test_own_problem_is_used_only_after_opt_in(client_for, problem, instructor, student):
    client, url = client_for(instructor), reverse("practice_problems", args=[student.course_id])
    client.post(url, {})
    assert get_available_problems(student) == {}
    stranger = enroll_user(make_course(), role=Role.INSTRUCTOR)
    assert client.post(url, {"problems": [make_version(stranger.user).problem_id]}).status_code == 200
    assert get_available_problems(student) == {}

    client.post(url, {"problems": [problem.pk]})

    exercise = start_exercise(student, "line")
    assert (
        "Worked solution"
        in client_for(student).post(exercise.get_absolute_url(), {"anyway": ""}, follow=True).text
    )


def test_exam_withholds_problem_from_draft_until_solutions_are_released(problem, instructor, student):
    add_to_draft_exam(instructor, problem)
    assert not get_available_problems(student)
    Quiz.objects.update(published=True, closes_at=add_to_now(days=-1), solutions_release="withheld")
    assert not get_available_problems(student)
    Quiz.objects.update(solutions_released=True, marks_released=True)
    assert get_available_problems(student)


def test_exam_in_another_course_withholds_problem(client_for, problem, instructor, student):
    colleague = Enrollment.objects.create(course=make_course(), user=instructor.user, role=Role.INSTRUCTOR)
    add_to_draft_exam(colleague, problem)
    assert not get_available_problems(student)
    page = client_for(instructor).get(reverse("practice_problems", args=[student.course_id]))
    assert "an exam in another course" in page.text


def test_copy_in_exam_or_fixed_homework_withholds_problem(problem, instructor, student):
    make_quiz(instructor, [RANDOM | {"title": "A copy"}], kind="exam", published=False)
    assert not get_available_problems(student)
    Quiz.objects.update(kind="practice")
    homework = make_quiz(instructor, [TEXTBOOK])
    set_practice_problems(instructor, [homework.slots.get().entries.get().version.problem_id])
    assert not get_available_problems(student)


def test_started_exercise_is_hidden_once_its_problem_is_in_exam(client_for, problem, instructor, student):
    url = start_exercise(student, "line").get_absolute_url()
    add_to_draft_exam(instructor, problem)
    client = client_for(student)
    assert "not on offer" in client.post(url, {"anyway": ""}, follow=True).text
    assert client.get(f"{url}data/").status_code == 404
    assert Exercise.objects.get().marked_at is None


def test_withheld_mastery_exercise_is_replaced_at_no_cost(monkeypatch, problem, instructor, student):
    assignment = make_mastery_quiz(instructor)
    exercise = start_mastery_exercise(assignment, student, "line")
    use_builtin_specs(monkeypatch, builtin=RANDOM)
    add_to_draft_exam(instructor, problem)
    assert (exercise.version, start_mastery_exercise(assignment, student, "line").slug) == (
        problem.latest,
        "builtin",
    )
    assert not SkillProgress.objects.exists()


def test_large_data_set_is_shared_and_export_has_no_spec(client_for, problem, instructor, student):
    data = {"x": list(range(200)), "y": [index * 2 + index % 7 for index in range(200)]}
    spec = TEXTBOOK | {"data": data, "sample": 100}
    set_practice_problems(instructor, [make_version(instructor.user, spec).problem_id])
    exercise = start_exercise(student, "line")
    assert len(client_for(student).get(f"{exercise.get_absolute_url()}data/").getvalue().splitlines()) == 101
    [exported] = export_person(find_person("sam"))["quizzes.Exercise"]
    assert json.loads(json.dumps(exported["spec"], default=str)).keys() == {"title", "family"}


def test_skipped_exercise_opens_again_after_back(client_for, problem, student):
    client, url = client_for(student), start_exercise(student, "line").get_absolute_url()
    next_url = client.post(f"{url}another/").url
    assert next_url != url and "You skipped this problem" in client.get(url).text
    assert client.post(f"{url}another/").url == next_url
