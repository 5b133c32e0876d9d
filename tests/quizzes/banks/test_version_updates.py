"""Propagation of new and edited problems to quizzes."""

import pytest
from django.urls import reverse

from quizzes.assignments.services.slots import add_problems
from quizzes.models import Problem, Quiz, SlotProblem
from tests import factories
from tests.quizzes.banks.pages import EditorPage


@pytest.fixture
def problem(store):
    return store()


def create_quiz_with_problem(actor, problem, **fields):
    quiz = factories.make_quiz(actor, specs=(), **fields)
    add_problems(actor, quiz, [problem])
    return quiz


def get_version_number(quiz):
    return SlotProblem.objects.get(slot__quiz=quiz, retired=False).version.number


def test_edit_updates_only_author_drafts_and_origin_quiz(author, instructor, student, problem):
    other_instructor = factories.enroll_user(factories.make_course(), role="instructor")
    other_quiz = create_quiz_with_problem(other_instructor, problem, published=False)
    draft = create_quiz_with_problem(instructor, problem, published=False, title="Next week")
    origin_quiz, published, started = (create_quiz_with_problem(instructor, problem) for _ in range(3))
    factories.create_graded_attempt(started, student, factories.CORRECT_ANSWERS)

    editor = EditorPage(author, problem, quiz=origin_quiz.pk).fill_fields({"parts.0.points": "3"})
    editor.save()
    assert [get_version_number(quiz) for quiz in (draft, origin_quiz, published, started, other_quiz)] == [
        2,
        2,
        1,
        1,
        1,
    ]
    assert "“Next week”" in author.get(editor.response.url).text
    assert origin_quiz.slots.get().points == 6

    EditorPage(author, problem, quiz=started.pk).fill_fields({"decimals": "3"}).save()
    assert get_version_number(started) == 1


def test_edit_keeps_manually_set_points(author, instructor, problem):
    quiz = create_quiz_with_problem(instructor, problem, published=False)
    quiz.slots.update(points=10)
    EditorPage(author, problem).fill_fields({"parts.0.points": "3"}).save()
    assert (get_version_number(quiz), quiz.slots.get().points) == (2, 10)


def test_problem_page_lists_only_eligible_quizzes(author, instructor, student, quiz, problem):
    factories.create_graded_attempt(quiz, student, factories.CORRECT_ANSWERS)
    factories.make_quiz(factories.enroll_user(factories.make_course(), role="instructor"))
    create_quiz_with_problem(instructor, problem)
    empty = factories.make_quiz(instructor, specs=())
    assert list(author.get(problem.get_absolute_url()).context["quizzes"]) == [empty]


def test_new_quiz_from_problem_page_contains_problem(author, course):
    other_instructor = factories.make_version(factories.make_user()).problem
    for query, count in ({"own": other_instructor.pk}, 0), ({"builtin": "fit-and-judge"}, 1):
        author.post(reverse("new_quiz", args=[course.pk], query=query), {"title": "New", "kind": "homework"})
        assert Quiz.objects.latest("pk").slots.count() == count
    assert SlotProblem.objects.get().version.problem == Problem.objects.get(builtin_slug="fit-and-judge")
