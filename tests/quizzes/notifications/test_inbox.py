from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from quizzes.accounts.queries.personal_data import find_person
from quizzes.accounts.services.erasure import erase_person
from quizzes.assignments.services.quizzes import set_accommodation, update_quiz
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.gradebook.services.marking_queue import answer_review_request, create_review_request
from quizzes.gradebook.services.overrides import (
    excuse_student,
    override_part,
    override_total,
    withdraw_override,
)
from quizzes.gradebook.services.schemes import override_final_grade
from quizzes.models import AuditEntry, Grade, Notification, Quiz, ReviewRequest, ScoreSnapshot
from quizzes.notifications.services.scanning import scan_for_changes, scan_for_due_work
from quizzes.regrades.services.marking_rules import get_current_rules
from quizzes.regrades.services.regrades import apply_regrade, create_regrade
from tests.attempt_helpers import add_to_now
from tests.factories import CORRECT_ANSWERS, RANDOM, create_graded_attempt, make_quiz, run_jobs

THREE_CORRECT = CORRECT_ANSWERS | {"r_squared": "0.1"}


def backdate_writes():
    """Move every write out of the next scan's overlap."""
    for model, field in [(Grade, "created_at"), (AuditEntry, "created_at"), (Quiz, "updated_at")]:
        model.objects.update(**{field: F(field) - timedelta(hours=1)})


@pytest.fixture
def attempt(quiz, student):
    attempt = create_graded_attempt(quiz, student, THREE_CORRECT)
    scan_for_changes()
    backdate_writes()
    return attempt


def test_release_announces_marks_once_and_hides_earlier_staff_marks(
    instructor, student, classmate, read_inbox
):
    quiz = make_quiz(instructor, marks_release="withheld")
    attempt = create_graded_attempt(quiz, student, THREE_CORRECT)
    scan_for_changes()
    override_part(instructor, attempt.items.get(), "r_squared", Decimal(1))
    scan_for_changes()
    assert not Notification.objects.exists()

    update_quiz(instructor, quiz, marks_released=True)
    scan_for_changes()
    scan_for_changes()
    [item] = read_inbox(student)
    assert (item.notification.kind, item.path, len(item.ids)) == ("marks", attempt.get_absolute_url(), 1)
    assert read_inbox(classmate) == []

    update_quiz(instructor, quiz, marks_released=False)
    assert read_inbox(student) == []


def test_release_after_close_waits_for_extensions_and_needs_no_write(
    instructor, student, classmate, read_kinds
):
    quiz = make_quiz(instructor, marks_release="after_close", closes_at=add_to_now(hours=1))
    create_graded_attempt(quiz, student, THREE_CORRECT)
    set_accommodation(instructor, quiz, classmate, closes_at=add_to_now(days=3))
    Quiz.objects.update(closes_at=add_to_now(seconds=-1))
    scan_for_changes()
    backdate_writes()
    scan_for_changes()
    assert not Notification.objects.exists()
    quiz.accommodations.update(closes_at=add_to_now(seconds=-1))
    scan_for_changes()
    assert read_kinds(student) == ["marks"]


def test_marks_seen_on_submitting_are_not_announced(quiz, student, read_kinds):
    scan_for_changes()
    create_graded_attempt(quiz, student, THREE_CORRECT)
    scan_for_changes()
    assert read_kinds(student) == []


def test_regrade_is_announced_only_to_students_whose_score_changed(
    instructor, quiz, student, classmate, attempt, read_inbox
):
    create_graded_attempt(quiz, classmate, CORRECT_ANSWERS)
    rules = get_current_rules(quiz.pk)
    rules["treatments"] = dict.fromkeys(rules["treatments"], "credited")
    regrade = create_regrade(instructor, quiz, rules)
    run_jobs()
    scan_for_changes()
    backdate_writes()
    assert read_inbox(student) == []
    regrade.refresh_from_db()
    apply_regrade(instructor, regrade)
    run_jobs()
    scan_for_changes()
    assert [item.detail for item in read_inbox(student)] == ["It is now 4, and was 3"]
    assert read_inbox(classmate) == []


def test_staff_mark_links_to_its_part(instructor, student, attempt, read_inbox, client):
    override = override_part(instructor, attempt.items.get(), "r_squared", Decimal(1))
    scan_for_changes()
    [item] = read_inbox(student)
    assert (item.notification.kind, item.detail) == ("part", "Problem 1 (d)")
    path, _, anchor = item.path.partition("#")
    assert f'id="{anchor}"' in client.get(path).text

    withdraw_override(instructor, override)
    scan_for_changes()
    assert read_inbox(student)[0].detail == "It is now 3, and was 4"


def test_replacing_a_mark_with_an_equal_one_is_not_announced(instructor, attempt):
    item = attempt.items.get()
    override = override_part(instructor, item, "r_squared", Decimal(1))
    scan_for_changes()
    item.overrides.update(created_at=add_to_now(hours=-1))
    override_part(instructor, item, "r_squared", Decimal(1), replaces=override.pk)
    scan_for_changes()
    assert Notification.objects.count() == 1


def test_reply_with_a_new_mark_is_one_item(instructor, student, attempt, read_kinds):
    create_review_request(attempt.items.get(), "r_squared", "Please look again.")
    override_part(instructor, attempt.items.get(), "r_squared", Decimal(1))
    answer_review_request(instructor, ReviewRequest.objects.get(), "You are right.")
    scan_for_changes()
    scan_for_changes()
    assert read_kinds(student) == ["reply"]


def test_newer_score_change_supersedes_older_one(instructor, quiz, student, attempt, read_inbox):
    override_total(instructor, quiz, student, Decimal("3.5"), "")
    scan_for_changes()
    excuse_student(instructor, quiz, student, "")
    scan_for_changes()
    [item] = read_inbox(student)
    assert (item.detail, len(item.ids)) == ("You are excused", 2)


def test_running_exam_hides_marks_of_a_shared_problem(instructor, quiz, student, attempt, read_kinds):
    override_total(instructor, quiz, student, Decimal(1), "")
    scan_for_changes()
    assert read_kinds(student) == ["score"]
    start_attempt(make_quiz(instructor, kind="exam"), student)
    assert read_kinds(student) == []


def test_final_grade_waits_for_withheld_marks(instructor, student, read_kinds):
    quiz = make_quiz(instructor, marks_release="withheld")
    create_graded_attempt(quiz, student, THREE_CORRECT)
    override_final_grade(instructor, student, Decimal(90), "", "Appeal")
    scan_for_changes()
    assert read_kinds(student) == []
    update_quiz(instructor, quiz, marks_released=True)
    assert read_kinds(student) == ["final"]


def test_due_soon_follows_own_dates_and_ends_on_submitting(instructor, student, classmate, read_kinds):
    quiz = make_quiz(instructor, due_at=add_to_now(hours=30))
    make_quiz(instructor, due_at=add_to_now(hours=30), published=False)
    set_accommodation(instructor, quiz, classmate, due_at=add_to_now(days=4))
    scan_for_due_work()
    scan_for_due_work()
    assert (read_kinds(student), read_kinds(classmate), Notification.objects.count()) == (["due"], [], 1)
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    assert read_kinds(student) == []


def test_extension_of_old_quiz_is_announced_until_it_moves(instructor, student, classmate, read_kinds):
    quiz = make_quiz(instructor, due_at=add_to_now(days=-60))
    set_accommodation(instructor, quiz, student, due_at=add_to_now(days=1))
    scan_for_due_work()
    assert (read_kinds(student), read_kinds(classmate)) == (["due"], [])
    set_accommodation(instructor, quiz, student, due_at=add_to_now(days=5))
    assert read_kinds(student) == []


def test_attempts_left_are_offered_until_they_are_used(instructor, student, classmate, read_inbox):
    quiz = make_quiz(instructor, max_attempts=2)
    create_graded_attempt(quiz, student, THREE_CORRECT)
    create_graded_attempt(quiz, classmate, CORRECT_ANSWERS)
    scan_for_changes()
    assert ([item.detail for item in read_inbox(student)], read_inbox(classmate)) == (["1 attempt left"], [])
    create_graded_attempt(quiz, student, THREE_CORRECT)
    assert read_inbox(student) == []


def test_retry_links_to_its_problem(instructor, student, read_inbox):
    attempt = create_graded_attempt(make_quiz(instructor, [RANDOM], retries=1), student, {})
    scan_for_changes()
    assert [item.path for item in read_inbox(student)] == [f"{attempt.get_absolute_url()}#problem-1"]


def test_only_the_owner_can_dismiss(instructor, student, classmate, client_for, read_kinds):
    make_quiz(instructor, due_at=add_to_now(hours=3))
    scan_for_due_work()
    ids = f"{student.notifications.get().pk} x -1 {'9' * 30}"
    client_for(classmate).post(reverse("dismiss_notifications"), {"ids": ids})
    assert read_kinds(student) == ["due"]
    client_for(student).post(reverse("dismiss_notifications"), {"ids": ids})
    scan_for_due_work()
    assert (read_kinds(student), read_kinds(classmate)) == ([], ["due"])


def test_idle_scan_queries_do_not_grow_with_quizzes(instructor, attempt):
    query_counts = []
    for _ in range(2):
        with CaptureQueriesContext(connection) as queries:
            scan_for_changes()
        query_counts.append(len(queries))
        make_quiz(instructor)
        scan_for_changes()
        backdate_writes()
    assert query_counts[0] == query_counts[1]


def test_erasure_removes_the_score_from_snapshots(student, attempt):
    assert list(ScoreSnapshot.objects.get().scores) == [str(student.pk)]
    erase_person(find_person("sam"))
    assert ScoreSnapshot.objects.get().scores == {}
