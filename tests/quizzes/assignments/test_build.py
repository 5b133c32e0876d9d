import pytest
from django.urls import reverse

from engine.catalog.builtin import load_builtin_specs
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.models import ProblemVersion, Quiz
from tests.factories import (
    CORRECT_ANSWERS,
    TEXTBOOK,
    create_graded_attempt,
    enroll_user,
    make_quiz,
    make_version,
)


@pytest.fixture
def post(instructor, client_for):
    client = client_for(instructor)
    return lambda route, quiz, data=None: client.post(reverse(route, args=[quiz.pk]), data, follow=True)


def build_specs(*titles):
    return [TEXTBOOK | {"title": title} for title in titles]


def list_problem_titles(quiz):
    return [slot.entries.get().version.problem.title for slot in quiz.slots.all()]


def test_new_exam_is_draft_with_marks_held_until_close(course, post, student, client_for):
    post("new_quiz", course, {"title": "Midterm", "kind": "exam"})
    quiz = Quiz.objects.get()
    assert (quiz.published, quiz.time_limit, quiz.checks, quiz.marks_release) == (False, 60, 0, "after_close")
    assert "Add a problem before you publish" in post("publish_quiz", quiz).text
    post("add_problems", quiz, {"builtin": next(iter(load_builtin_specs()))})
    post("publish_quiz", quiz)
    assert "Midterm" in client_for(student).get(course.get_absolute_url()).text


def test_draft_quiz_is_hidden_from_students(instructor, student, client_for):
    make_quiz(instructor, title="Secret plan", published=False)
    assert "Secret plan" not in client_for(student).get(instructor.course.get_absolute_url()).text


def test_pool_assigns_random_subset_to_each_student(instructor, post):
    quiz = make_quiz(instructor, [])
    problems = [make_version(instructor.user, spec).problem_id for spec in build_specs(*"ABCDE")]
    post("add_problems", quiz, {"own": problems, "pick": 2, "pool": ""})
    assert quiz.max_points == 8
    assigned = {
        frozenset(start_attempt(quiz, enroll_user(quiz.course)).items.values_list("entry", flat=True))
        for _ in range(12)
    }
    assert {len(entries) for entries in assigned} == {2}
    assert len(assigned) > 1


def test_undersized_pool_is_rejected_and_selection_is_kept(instructor, post):
    quiz = make_quiz(instructor, [])
    problem = make_version(instructor.user).problem_id
    page = post("add_problems", quiz, {"own": problem, "pick": 2, "pool": ""})
    assert "at least as many as each student gets" in page.text
    assert f'value="{problem}" checked' in page.text


def test_add_problems_rejects_inaccessible_and_unsound_problems(instructor, post):
    quiz = make_quiz(instructor, [])
    broken = make_version(instructor.user)
    ProblemVersion.objects.update(is_sound=False)
    for version in (broken, make_version(enroll_user(quiz.course, role="instructor").user)):
        post("add_problems", quiz, {"own": version.problem_id})
    assert not quiz.slots.exists()


def test_move_slot_also_saves_submitted_points(instructor, post):
    quiz = make_quiz(instructor, build_specs(*"ABC"))
    first, _, last = quiz.slots.all()
    post("change_problems", quiz, {"do": f"up:{last.pk}", f"{first.pk}-points": "2.5", f"{first.pk}-pick": 1})
    assert (list_problem_titles(quiz), quiz.max_points) == (["A", "C", "B"], 10.5)
    post("change_problems", quiz, {"do": f"remove:{first.entries.get().pk}"})
    assert list(quiz.slots.values_list("position", flat=True)) == [1, 2]


def test_slots_are_locked_by_student_attempt_but_not_by_preview(instructor, student, post):
    quiz = make_quiz(instructor, build_specs(*"AB"))
    create_graded_attempt(quiz, instructor, CORRECT_ANSWERS)
    post("change_problems", quiz, {"do": f"remove:{quiz.slots.first().entries.get().pk}"})
    assert list_problem_titles(quiz) == ["B"]
    start_attempt(quiz, student)
    page = post("change_problems", quiz, {"do": f"remove:{quiz.slots.get().entries.get().pk}"})
    assert "Students have started this quiz" in page.text
    assert "cannot be deleted" in post("delete_quiz", quiz).text
    assert list_problem_titles(quiz) == ["B"]


def test_version_upgrade_affects_only_new_attempts(quiz, student, classmate, post):
    before = start_attempt(quiz, student)
    entry = quiz.slots.get().entries.get()
    problem = entry.version.problem
    problem.latest = ProblemVersion.objects.create(problem=problem, number=2, spec=TEXTBOOK | {"decimals": 3})
    problem.save()
    post("change_problems", quiz, {"do": f"update:{entry.pk}"})
    after = start_attempt(Quiz.objects.get(), classmate)
    assert [attempt.items.get().entry.version.number for attempt in (before, after)] == [1, 2]


def test_problem_search_keeps_selection_and_adds_nothing(client_for, instructor):
    quiz = make_quiz(instructor, [], published=False)
    page = client_for(instructor).post(
        reverse("add_problems", args=[quiz.pk]), {"builtin": "fit-and-judge", "words": "ANOVA", "find": ""}
    )
    assert 'value="fit-and-judge" checked' in page.text
    assert "anova-table" in page.text and "deviation-table" not in page.text
    assert not quiz.slots.exists()
