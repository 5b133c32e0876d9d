from collections import Counter
from random import Random

import pytest
from django.urls import reverse

from engine.catalog.builtin import load_builtin_specs
from engine.catalog.skills import SKILLS
from quizzes.assignments.services.slots import add_problems
from quizzes.attempts.queries import practice_availability
from quizzes.attempts.queries.practice_availability import get_available_problems
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.banks.services.banks import copy_builtin, save_problem_version
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Exercise, Mastery, Quiz
from quizzes.practice import services
from quizzes.practice.services import mark_exercise, start_exercise
from tests import factories
from tests.attempt_helpers import add_to_now

CORRECT_FIELDS = {f"1.{part}": text for part, text in factories.CORRECT_ANSWERS.items()}
INVERTED_SLOPE_ANSWERS = factories.CORRECT_ANSWERS | {"slope": "1.67"}


def patch_builtin_specs(monkeypatch, **specs):
    for module in (practice_availability, services):
        monkeypatch.setattr(module, "load_builtin_specs", lambda: specs)


@pytest.fixture
def exercise(student, monkeypatch):
    patch_builtin_specs(monkeypatch, textbook=factories.TEXTBOOK)
    return start_exercise(student, "line")


def get_available_slugs(student):
    return {slug for problems in get_available_problems(student).values() for slug in problems}


def test_available_problems_cover_all_skills_without_manual_grading(student):
    assert set(get_available_problems(student)) == set(SKILLS)
    assert "explain-a-fit" in load_builtin_specs().keys() - get_available_slugs(student)


def test_exercise_with_wrong_answer_shows_mistake_and_solution(client_for, student, exercise):
    client, url = client_for(student), exercise.get_absolute_url()
    assert "Worked solution" not in client.get(url).text
    page = client.post(url, CORRECT_FIELDS | {"1.slope": "1.67"}, follow=True).text
    [[_, label, _]] = Mastery.objects.get().mistakes
    assert label in page and "Worked solution" in page and "Your line" in page
    assert Mastery.objects.get().levels["line"] == [0.5, 1]


def test_exercise_marked_twice_keeps_first_result(client_for, student, exercise):
    for slope in ("9", "0.6"):
        client_for(student).post(exercise.get_absolute_url(), CORRECT_FIELDS | {"1.slope": slope})
    exercise.refresh_from_db()
    assert exercise.answers["slope"] == "9" and Mastery.objects.get().levels["line"] == [0.5, 1]


@pytest.mark.parametrize(
    ("submitted_text", "button", "expected_error"),
    [
        ("0..6", "check", "could not be read"),
        ("0..6", "anyway", "could not be read"),
        ("", "check", "1 part has"),
    ],
)
def test_exercise_with_unreadable_or_blank_answer_stays_unmarked(
    client_for, student, exercise, submitted_text, button, expected_error
):
    client, url = client_for(student), exercise.get_absolute_url()
    error_page = client.post(url, CORRECT_FIELDS | {"1.slope": submitted_text, button: ""}).text
    assert expected_error in error_page
    for page in (error_page, client.get(url).text):
        assert 'value="2.2"' in page and f'value="{submitted_text}"' in page and "Worked solution" not in page
    assert not Mastery.objects.exists()


def test_exercise_with_oversized_answers_renders_but_does_not_store_them(client_for, student, exercise):
    page = (
        client_for(student).post(exercise.get_absolute_url(), CORRECT_FIELDS | {"1.sse": "1" * 60_000}).text
    )
    assert "too long" in page and 'value="2.2"' in page
    assert Exercise.objects.get().answers == {}


def test_exercise_with_all_parts_blank_does_not_change_mastery(client_for, student, exercise):
    page = client_for(student).post(exercise.get_absolute_url(), {"anyway": ""}, follow=True).text
    assert "Worked solution" in page and Mastery.objects.get().levels == {}


def test_start_exercise_resumes_unmarked_exercise_unless_skipped(student):
    first = start_exercise(student, "line")
    assert start_exercise(student, "line") == first
    second = start_exercise(student, after=first)
    assert second.slug != first.slug and list(student.exercises.filter(skipped_at=None)) == [second]


def test_start_exercise_after_marked_exercise_generates_new_data(student, monkeypatch):
    patch_builtin_specs(monkeypatch, line=factories.RANDOM)
    first = start_exercise(student, "line")
    mark_exercise(first, {}, allow_blanks=True)
    first.refresh_from_db()
    second = start_exercise(student, after=first)
    assert (second.slug, second.skill) == ("line", "line") and second.variant["data"] != first.variant["data"]


def test_start_exercise_with_repeated_mistake_prefers_matching_problems(student, instructor, monkeypatch):
    quiz = factories.make_quiz(instructor, max_attempts=None, kind="practice")
    for _ in range(3):
        factories.create_graded_attempt(quiz, student, INVERTED_SLOPE_ANSWERS)
    patch_builtin_specs(
        monkeypatch, **{part: factories.TEXTBOOK | {"parts": [part]} for part in ("slope", "intercept")}
    )
    monkeypatch.setattr(services, "_random", Random(0))
    slug_counts = Counter()
    for _ in range(24):
        slug_counts[start_exercise(student, "line").slug] += 1
        student.exercises.all().delete()
    assert slug_counts["slope"] >= 19


def test_exercise_with_removed_builtin_is_still_marked(client_for, student, exercise, monkeypatch):
    patch_builtin_specs(monkeypatch)
    assert (
        "All correct"
        in client_for(student).post(exercise.get_absolute_url(), CORRECT_FIELDS, follow=True).text
    )


def test_start_exercise_rejects_invalid_skill_and_enforces_daily_limit(
    client_for, student, exercise, monkeypatch
):
    url = reverse("practice", args=[student.course_id])
    assert "nothing to practise" in client_for(student).post(url, {"skill": "\0"}, follow=True).text
    monkeypatch.setattr(services, "MAX_EXERCISES_PER_DAY", 1)
    with pytest.raises(BusinessRuleError, match="in a day"):
        start_exercise(student, "r-squared")


@pytest.mark.parametrize(
    ("settings", "is_withheld"),
    [
        ({}, True),
        ({"opens_at": add_to_now(days=3)}, True),
        ({"closes_at": add_to_now(days=-1)}, False),
        ({"published": False}, False),
        ({"kind": "homework"}, False),
        ({"kind": "practice"}, False),
    ],
)
def test_available_problems_exclude_those_of_live_exam(student, instructor, settings, is_withheld):
    factories.make_quiz(instructor, [load_builtin_specs()["fit-and-judge"]], **{"kind": "exam"} | settings)
    assert ("fit-and-judge" not in get_available_slugs(student)) == is_withheld


def test_available_problems_exclude_original_of_edited_exam_copy(student, instructor):
    exam = factories.make_quiz(instructor, [], kind="exam")
    copy = copy_builtin(instructor.user, "fit-and-judge")
    save_problem_version(copy, factories.TEXTBOOK, instructor.user, base_version_number=1)
    copy.refresh_from_db()
    assert copy.latest.spec == factories.TEXTBOOK
    add_problems(instructor, exam, [copy])
    assert "fit-and-judge" not in get_available_slugs(student)


def test_available_problems_exclude_exam_extended_for_classmate(student, classmate, instructor):
    spec = load_builtin_specs()["fit-and-judge"]
    exam = factories.make_quiz(instructor, [spec], kind="exam", closes_at=add_to_now(days=-1))
    exam.accommodations.create(enrollment=classmate, closes_at=add_to_now(days=1))
    assert "fit-and-judge" not in get_available_slugs(student)


def test_available_problems_exclude_only_fixed_key_homework(student, instructor, monkeypatch):
    fixed, randomized = factories.TEXTBOOK | {"parts": ["slope"]}, factories.RANDOM
    patch_builtin_specs(monkeypatch, fixed=fixed, drawn=randomized)
    homework = factories.make_quiz(instructor, [fixed, randomized])
    assert get_available_slugs(student) == {"drawn"}
    factories.create_graded_attempt(homework, student)
    assert get_available_slugs(student) == {"fixed", "drawn"}
    Quiz.objects.update(solutions_release="withheld")
    assert get_available_slugs(student) == {"drawn"}


def test_available_problems_exclude_unreleased_fixed_keys_of_closed_exam(student, instructor, monkeypatch):
    fixed, randomized = factories.TEXTBOOK | {"parts": ["slope"]}, factories.RANDOM
    patch_builtin_specs(monkeypatch, fixed=fixed, drawn=randomized)
    closed = {"kind": "exam", "closes_at": add_to_now(days=-1), "solutions_release": "withheld"}
    factories.make_quiz(instructor, [fixed, randomized], **closed)
    assert get_available_slugs(student) == {"drawn"}


def test_practice_during_exam_is_paused(client_for, student, instructor, exercise):
    client, url = client_for(student), exercise.get_absolute_url()
    attempt = start_attempt(factories.make_quiz(instructor, kind="exam"), student)
    for page in (client.get(url), client.post(url, CORRECT_FIELDS)):
        assert "Practice is paused" in page.text and "Fit a line" not in page.text
    with pytest.raises(BusinessRuleError, match="paused"):
        start_exercise(student, "r-squared")
    submit_attempt(attempt, {})
    assert 'value="2.2"' in client.get(url).text
