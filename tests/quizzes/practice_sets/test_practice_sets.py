from decimal import Decimal

import pytest
from django.urls import reverse

from quizzes.attempts.queries.practice_availability import get_exercise_problem
from quizzes.gradebook.services.overrides import override_part
from quizzes.models import Job, PracticeSet, Quiz
from quizzes.practice.services import mark_exercise
from quizzes.practice_sets import services
from tests.attempt_helpers import add_to_now
from tests.factories import CORRECT_ANSWERS, RANDOM, create_graded_attempt, enroll_user, make_quiz, run_jobs
from tests.homework_helpers import build_exercise_answers, use_builtin_specs

# The intercept adds the slope's term instead of subtracting it, and R² is blank.
ANSWERS = CORRECT_ANSWERS | {"intercept": "5.8", "r_squared": ""}


@pytest.fixture
def exam(monkeypatch, instructor, student, classmate):
    use_builtin_specs(
        monkeypatch, slope=RANDOM | {"parts": ["slope"]}, fit=RANDOM | {"parts": ["intercept", "r_squared"]}
    )
    exam = make_quiz(instructor, kind="exam", marks_release="withheld")
    create_graded_attempt(exam, student, ANSWERS)
    create_graded_attempt(exam, classmate, CORRECT_ANSWERS)
    Quiz.objects.update(closes_at=add_to_now(hours=-1))
    return exam


def give_sets(client, exam):
    client.post(reverse("practice_sets", args=[exam.pk]))
    run_jobs()


def test_job_gives_sets_only_to_students_who_lost_marks(monkeypatch, client_for, exam, instructor, student):
    monkeypatch.setattr(services, "STUDENTS_PER_CHUNK", 2)
    enroll_user(exam.course)
    client, url = client_for(instructor), reverse("practice_sets", args=[exam.pk])
    client.post(url)
    assert "<progress" in client.post(url, follow=True).text
    run_jobs()
    assert Job.objects.get(kind="practice_sets").chunks.count() == 2
    give_sets(client, exam)
    row = PracticeSet.objects.get()
    assert row.enrollment == student
    assert [(skill, bool(mistake)) for skill, mistake, _ in row.targets] == [
        ("line", True),
        ("r-squared", False),
    ]


def test_set_is_invisible_until_marks_are_released(client_for, exam, instructor, student):
    give_sets(client_for(instructor), exam)
    skill, mistake, _ = PracticeSet.objects.get().targets[0]
    client, url = client_for(student), reverse("practice_set", args=[exam.pk])
    list_urls = exam.course.get_absolute_url(), reverse("practice", args=[exam.course_id])
    assert not client.post(url, {"target": f"{skill} {mistake}"}, follow=True).context["rows"]
    assert not student.exercises.exists() and not any(url in client.get(path).text for path in list_urls)

    Quiz.objects.update(marks_released=True)

    assert client.get(url).context["rows"][0].target.mistake == mistake
    assert all(url in client.get(path).text for path in list_urls)


def test_exercise_can_expose_mistake_and_correct_answer_completes_it(client_for, exam, instructor, student):
    Quiz.objects.update(marks_released=True)
    give_sets(client_for(instructor), exam)
    skill, mistake, _ = PracticeSet.objects.get().targets[0]
    client, url = client_for(student), reverse("practice_set", args=[exam.pk])
    exercise_url = client.post(url, {"target": f"{skill} {mistake}"}).url
    for _ in range(4):
        exercise_url = client.post(f"{exercise_url}another/").url
    assert set(student.exercises.values_list("slug", flat=True)) == {"fit"}
    exercise = student.exercises.get(skipped_at=None)
    assert mistake in get_exercise_problem(exercise).part_mistake_labels

    mark_exercise(exercise, build_exercise_answers(exercise))

    assert [row.is_done for row in client.get(url).context["rows"]] == [True, False]


def test_set_drops_mistake_that_staff_have_marked_right(client_for, exam, instructor, student):
    Quiz.objects.update(marks_released=True)
    give_sets(client_for(instructor), exam)
    override_part(instructor, student.attempts.get().items.get(), "intercept", Decimal(1))
    rows = client_for(student).get(reverse("practice_set", args=[exam.pk])).context["rows"]
    assert [row.target.skill for row in rows] == ["r-squared"]
