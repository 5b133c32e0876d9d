from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.attempts.services.proctoring import reopen_attempt
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.rows import build_gradebook_rows
from quizzes.gradebook.queries.schemes import GradingScheme
from quizzes.gradebook.queries.score_changes import get_score_change_times
from quizzes.gradebook.queries.scores import (
    build_score_grid,
    compute_effective_scores,
    compute_released_scores,
    load_quiz_snapshots,
)
from quizzes.gradebook.services import overrides
from quizzes.models import Accommodation, Attempt, Quiz
from quizzes.permissions import get_visible_students
from quizzes.regrades.services import regrades
from tests.factories import CORRECT_ANSWERS, TEXTBOOK, create_graded_attempt, enroll_user, make_quiz, run_jobs
from tests.quizzes.gradebook.support import (
    HALF,
    WITH_TEXT,
    WRITTEN,
    get_current_marks,
    get_status_and_points,
    override_mark,
    run_regrade,
)

DUE = datetime(2025, 10, 25, 12, tzinfo=UTC)


def test_score_status_distinguishes_missing_open_ungraded_and_zero(quiz, student):
    assert get_status_and_points(quiz, student) == ("missing", None)
    attempt = start_attempt(quiz, student)
    assert get_status_and_points(quiz, student) == ("in_progress", None)
    submit_attempt(attempt, {})
    assert get_status_and_points(quiz, student) == ("ungraded", None)
    run_jobs()
    assert get_status_and_points(quiz, student) == ("graded", 0)


def test_score_after_failed_grading_is_ungraded(quiz, student):
    submit_attempt(start_attempt(quiz, student), {})
    Attempt.objects.update(state=Attempt.State.FAULT)
    assert get_status_and_points(quiz, student) == ("ungraded", None)


@pytest.mark.parametrize(
    ("counted", "pending_points", "final_points"),
    [("best", 2, 4), ("first", 2, 2), ("latest", None, 4), ("average", None, 3)],
)
def test_ungraded_attempt_withholds_score_only_if_it_could_lower_it(
    instructor, student, counted, pending_points, final_points
):
    quiz = make_quiz(instructor, counted=counted, max_attempts=None)
    create_graded_attempt(quiz, student, HALF)
    second = start_attempt(quiz, student)
    assert get_status_and_points(quiz, student)[1] == 2
    submit_attempt(second, {f"1.{part}": text for part, text in CORRECT_ANSWERS.items()})
    assert get_status_and_points(quiz, student)[1] == pending_points
    run_jobs()
    assert get_status_and_points(quiz, student)[1] == final_points


@pytest.mark.parametrize(
    ("after", "points"),
    [(timedelta(), 4), (timedelta(seconds=1), 2.8), (timedelta(hours=25), 2.8), (timedelta(days=9), 0)],
)
def test_late_penalty_across_dst_change_uses_course_time_zone(instructor, student, after, points):
    instructor.course.time_zone = "Europe/London"
    instructor.course.save()
    quiz = make_quiz(instructor, due_at=DUE, late_penalty=30)
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    Attempt.objects.update(submitted_at=DUE + after)
    assert get_status_and_points(quiz, student)[1] == points


def test_late_penalty_uses_accommodated_due_date(instructor, student, classmate):
    quiz = make_quiz(instructor, due_at=DUE, late_penalty=50)
    for enrollment, shift in ((student, timedelta(days=2)), (classmate, -timedelta(hours=9))):
        create_graded_attempt(quiz, enrollment, CORRECT_ANSWERS)
        Accommodation.objects.create(
            quiz=quiz, enrollment=enrollment, due_at=DUE + shift, separate_sitting=enrollment == classmate
        )
        enrollment.attempts.update(submitted_at=DUE + shift / 2)
    assert [get_status_and_points(quiz, enrollment)[1] for enrollment in (student, classmate)] == [4, 2]


def test_paper_entered_after_due_date_is_not_late(instructor, student):
    quiz = make_quiz(instructor, due_at=DUE, late_penalty=50)
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    Attempt.objects.update(ending=Attempt.Ending.STAFF)
    assert get_status_and_points(quiz, student)[1] == 4


@pytest.mark.parametrize(
    ("change", "part", "total"),
    [
        ({"points": 8}, "1.00", 5),
        ({"treatment": "dropped"}, "0.00", 0),
        ({"treatment": "credited"}, "1.00", 4),
    ],
)
def test_part_override_scales_through_regrade_and_undo(instructor, student, quiz, change, part, total):
    attempt = create_graded_attempt(quiz, student, HALF)
    override_mark(instructor, attempt, "sse", "0.5")
    applied = run_regrade(instructor, quiz, **change)
    assert (get_current_marks(attempt)[1]["sse"].points, get_status_and_points(quiz, student)[1]) == (
        Decimal(part),
        total,
    )
    regrades.undo_regrade(instructor, applied)
    run_jobs()
    assert get_status_and_points(quiz, student)[1] == 2.5


def test_score_with_unmarked_text_answer_is_ungraded(instructor, student):
    quiz = make_quiz(instructor, [WITH_TEXT])
    attempt = create_graded_attempt(quiz, student, WRITTEN)
    assert get_status_and_points(quiz, student) == ("ungraded", None)
    override_mark(instructor, attempt, "slope", "0")
    assert get_status_and_points(quiz, student) == ("ungraded", None)
    mark = override_mark(instructor, attempt, "why", "0.75")
    assert get_status_and_points(quiz, student) == ("graded", 2.75)
    overrides.withdraw_override(instructor, mark)
    assert get_status_and_points(quiz, student) == ("ungraded", None)


def test_override_after_reopening_expires_only_if_answer_changes(instructor, student, quiz):
    attempt = create_graded_attempt(quiz, student, HALF | {"sse": "987", "r_squared": "987"})
    override_mark(instructor, attempt, "sse", "0.25")
    override_mark(instructor, attempt, "r_squared", "0.5")
    reopen_attempt(instructor, attempt, 10)
    assert get_status_and_points(quiz, student) == ("in_progress", None)
    attempt.refresh_from_db()
    submit_attempt(attempt, {"1.sse": "2.4"})
    run_jobs()
    assert get_status_and_points(quiz, student) == ("graded", 3.5)


def test_score_override_and_excusal_replace_each_other(instructor, student, quiz):
    create_graded_attempt(quiz, student, HALF)
    overrides.excuse_student(instructor, quiz, student, "ill")
    assert get_status_and_points(quiz, student) == ("excused", None)
    decision = overrides.override_total(instructor, quiz, student, Decimal(3), "oral")
    assert get_status_and_points(quiz, student) == ("graded", 3)
    overrides.withdraw_override(instructor, decision)
    assert get_status_and_points(quiz, student) == ("graded", 2)
    with pytest.raises(BusinessRuleError):
        overrides.withdraw_override(instructor, decision)


def test_total_omits_practice_excused_and_unstarted_scores(instructor, student):
    counted, excused, _, practice = quizzes = [
        make_quiz(instructor, kind=k) for k in ["exam"] * 3 + ["practice"]
    ]
    for quiz in (counted, excused, practice):
        create_graded_attempt(quiz, student, HALF)
    overrides.excuse_student(instructor, excused, student, "ill")
    [row] = build_gradebook_rows(GradingScheme(), quizzes, [student.pk])
    assert row.total == (2, 4, 50, None, False)


def test_score_grid_contains_only_requested_rows(instructor, student, classmate, quiz):
    absent = enroll_user(instructor.course)
    create_graded_attempt(quiz, student, HALF)
    create_graded_attempt(quiz, classmate, CORRECT_ANSWERS)
    overrides.excuse_student(instructor, quiz, classmate, "ill")
    grid = build_score_grid([quiz], get_visible_students(instructor), [student.pk, absent.pk])
    assert grid.list_points({"missing": "-"}) == [[2], ["-"]]
    assert list(grid.build_scores()) == [(student.pk, quiz.pk)]


def test_scores_without_quizzes_or_students_are_empty(instructor, student, quiz):
    create_graded_attempt(quiz, student, HALF)
    students = get_visible_students(instructor)
    assert compute_effective_scores([], students) == compute_effective_scores([quiz], students.none()) == {}
    assert build_gradebook_rows(GradingScheme(), [], [student.pk])[0].total == (None, None, None, None, False)


def test_released_scores_before_release_hide_points(instructor, student):
    quiz = make_quiz(instructor, marks_release=Quiz.Release.WITHHELD)
    attempt = create_graded_attempt(quiz, student, HALF)
    overrides.override_total(instructor, quiz, student, Decimal(3), "oral")
    assert compute_released_scores([quiz], student)[quiz.pk] == (
        "withheld",
        None,
        [(attempt.pk, None, 0, None)],
        False,
    )
    quiz.marks_release = Quiz.Release.ON_SUBMIT
    assert compute_released_scores([quiz], student)[quiz.pk].points == 3


def test_quiz_snapshots_keep_marks_through_regrade(instructor, student):
    quiz = make_quiz(instructor, [TEXTBOOK])
    override_mark(instructor, create_graded_attempt(quiz, student, HALF), "sse", "0.5")
    snapshots = load_quiz_snapshots(Quiz.objects.all())
    run_regrade(instructor, quiz, points=40)
    assert compute_effective_scores(snapshots, get_visible_students(instructor))[
        student.pk, quiz.pk
    ].points == Decimal("2.5")


def test_score_change_time_advances_only_for_affected_students(instructor, student, classmate, quiz):
    def find_changed_students(action):
        before = timezone.now()
        action()
        times = get_score_change_times([Quiz.objects.get()], get_visible_students(instructor))
        return {pk for (pk, _), time in times.items() if time >= before}

    actions = [
        lambda: submit_attempt(start_attempt(quiz, student), {}),
        run_jobs,
        lambda: override_mark(instructor, student.attempts.get(), "sse", "1"),
        lambda: overrides.withdraw_override(instructor, student.overrides.get()),
        lambda: Accommodation.objects.create(quiz=quiz, enrollment=student, due_at=DUE),
        lambda: reopen_attempt(instructor, student.attempts.get(), 5),
    ]
    assert [find_changed_students(action) for action in actions] == [{student.pk}] * len(actions)
    assert find_changed_students(lambda: run_regrade(instructor, quiz, points=8, apply=False)) == set()
    assert find_changed_students(lambda: run_regrade(instructor, quiz, points=8)) == {
        student.pk,
        classmate.pk,
    }
