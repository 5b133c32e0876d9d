"""Interactions between features: papers, previews, reopenings, regrades and merged enrollments."""

import json
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db.models import F
from django.urls import reverse

from quizzes.accounts.queries.personal_data import export_person, find_person
from quizzes.assignments.services import slots
from quizzes.assignments.services.quizzes import set_accommodation, update_quiz
from quizzes.attempts.queries import practice_availability
from quizzes.attempts.queries.release import get_release_status
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.attempts.services.proctoring import reissue_items, reopen_attempt
from quizzes.enrollments.services.members import drop_enrollment
from quizzes.enrollments.services.merging import merge_enrollments
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.marking_queue import list_manual_grading_groups
from quizzes.gradebook.queries.review_requests import get_unanswered_review_requests
from quizzes.gradebook.services.marking_queue import create_review_request
from quizzes.models import Attempt, Enrollment, Quiz
from quizzes.paper_exams.services.papers import discard_papers
from quizzes.regrades.services import marking_rules, regrades
from tests.attempt_helpers import add_to_now
from tests.factories import (
    CORRECT_ANSWERS,
    RANDOM,
    TEXTBOOK,
    create_graded_attempt,
    enroll_user,
    make_quiz,
    run_jobs,
)
from tests.quizzes.gradebook.support import (
    WITH_TEXT,
    WRITTEN,
    get_status_and_points,
    override_mark,
    run_regrade,
)
from tests.quizzes.paper_exams.support import generate_papers


@pytest.fixture
def rearranged_quiz(instructor, student, quiz):
    """A quiz that was regraded with only papers, edited after they were discarded, and then taken."""
    generate_papers(instructor, quiz)
    run_regrade(instructor, quiz, points=6)
    discard_papers(instructor, quiz)
    slots.update_slot(quiz.slots.get(), points=Decimal(4), pick=1)
    quiz.refresh_from_db()
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    return quiz


def test_second_regrade_applies_to_rearranged_quiz(instructor, student, rearranged_quiz):
    run_regrade(instructor, rearranged_quiz, points=8)
    assert get_status_and_points(rearranged_quiz, student) == ("graded", 8)


def test_discarded_preview_preserves_grades_of_rearranged_quiz(instructor, student, rearranged_quiz):
    regrades.discard_regrade(run_regrade(instructor, rearranged_quiz, points=8, apply=False))
    run_jobs()
    assert get_status_and_points(rearranged_quiz, student) == ("graded", 4)


def test_zero_point_text_answer_does_not_delay_score(instructor, student):
    quiz = make_quiz(instructor, [TEXTBOOK, WITH_TEXT])
    slots.update_slot(quiz.slots.get(position=2), points=Decimal(0), pick=1)
    create_graded_attempt(Quiz.objects.get(), student, WRITTEN)
    assert get_status_and_points(quiz, student) == ("graded", 4)


def test_override_in_zero_point_slot_does_not_complete_another_slot(instructor, student):
    quiz = make_quiz(instructor, [WITH_TEXT, WITH_TEXT])
    attempt = create_graded_attempt(quiz, student, WRITTEN)
    override_mark(instructor, attempt, "why", 1)
    rules = marking_rules.get_current_rules(quiz.pk)
    rules["points"][str(quiz.slots.get(position=1).pk)] = "0"
    regrades.create_regrade(instructor, quiz, rules, apply=True)
    run_jobs()

    assert get_status_and_points(quiz, student) == ("ungraded", None)
    [grading_group] = list_manual_grading_groups([Quiz.objects.get()], Enrollment.objects.all())
    assert grading_group.entry.slot.position == 2
    override_mark(instructor, attempt, "why", 1, position=2)
    assert get_status_and_points(quiz, student) == ("graded", 4)


def submit_again(attempt):
    submit_attempt(attempt, {})
    run_jobs()


@pytest.mark.parametrize(("hours_late", "points"), [(-1, 4), (1, 3.6)])
@pytest.mark.parametrize("closes_at", [None, add_to_now(days=-1)], ids=["open", "closed"])
def test_reopened_attempt_keeps_original_lateness(instructor, student, closes_at, hours_late, points):
    quiz, due_at = make_quiz(instructor, late_penalty=10), add_to_now(days=-3)
    attempt = create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    Attempt.objects.update(submitted_at=due_at + timedelta(hours=hours_late))
    update_quiz(instructor, quiz, due_at=due_at, closes_at=closes_at)

    for _ in range(2):
        reopen_attempt(instructor, attempt, 30)
        submit_again(attempt)
        assert get_status_and_points(quiz, student) == ("graded", points)


def test_submission_after_reopening_window_is_late(instructor, student):
    quiz = make_quiz(instructor, late_penalty=10, due_at=add_to_now(hours=1))
    attempt = create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    reopen_attempt(instructor, attempt, 30)
    submit_again(attempt)
    Attempt.objects.update(submitted_at=F("submitted_at") + timedelta(hours=2))
    assert get_status_and_points(quiz, student) == ("graded", 3.6)


def test_discarding_papers_keeps_quiz_paper_only(instructor, student, quiz, client_for):
    generate_papers(instructor, quiz, paper_only=True)
    discard_papers(instructor, quiz)
    client_for(student).post(quiz.get_absolute_url())
    assert not Attempt.objects.exists()


def test_quiz_with_only_printed_papers_can_be_unpublished(instructor, student, quiz):
    generate_papers(instructor, quiz)
    assert not update_quiz(instructor, quiz, published=False).published


def test_release_page_counts_printed_paper_as_not_started(instructor, student, quiz, client_for):
    generate_papers(instructor, quiz, paper_only=True)
    assert "1 has not started" in client_for(instructor).get(reverse("release_quiz", args=[quiz.pk])).text


@pytest.mark.parametrize(
    ("settings", "offered"), [({}, {"drawn"}), ({"kind": "exam", "published": False}, set())]
)
def test_practice_excludes_problems_on_printed_papers(instructor, student, monkeypatch, settings, offered):
    fixed = TEXTBOOK | {"parts": ["slope"]}
    monkeypatch.setattr(
        practice_availability, "load_builtin_specs", lambda: {"fixed": fixed, "drawn": RANDOM}
    )
    generate_papers(instructor, make_quiz(instructor, [fixed, RANDOM], **settings), paper_only=True)
    assert {
        slug
        for problems in practice_availability.get_available_problems(student).values()
        for slug in problems
    } == offered


def test_open_attempt_of_dropped_student_does_not_delay_release(instructor, student):
    quiz = make_quiz(instructor, marks_release="after_close", closes_at=add_to_now(days=-1))
    set_accommodation(instructor, quiz, student, closes_at=add_to_now(days=30))
    start_attempt(quiz, student)
    assert not get_release_status(quiz).marks
    drop_enrollment(instructor, student)
    assert get_release_status(quiz).marks


def test_accommodation_opening_after_quiz_closes_is_rejected(instructor, student, client_for):
    quiz = make_quiz(instructor, closes_at=add_to_now(days=1))
    form_data = {
        "opens_at": f"{add_to_now(days=7):%Y-%m-%dT%H:%M}",
        "time_multiplier": 1,
        "extra_attempts": 0,
    }
    page = client_for(instructor).post(reverse("accommodate", args=[quiz.pk, student.pk]), form_data)
    assert "could never start" in page.text and form_data["opens_at"] in page.text
    assert not quiz.accommodations.exists()


def test_personal_export_omits_key_of_replaced_problem(instructor, student, quiz):
    reissue_items(instructor, start_attempt(quiz, student).items.all())
    [item] = export_person(find_person("sam"))["quizzes.Item"]
    assert item["replaced"][0]["variant"]["data"] == TEXTBOOK["data"]
    assert '"key"' not in json.dumps(item)


def test_reissue_resolves_review_requests_for_old_variant(instructor, student, quiz):
    attempt = create_graded_attempt(quiz, student, CORRECT_ANSWERS | {"slope": "9"})
    create_review_request(attempt.items.get(), "slope", "Look again, please")
    reopen_attempt(instructor, attempt, 10)
    reissue_items(instructor, attempt.items.all())
    assert not get_unanswered_review_requests(Enrollment.objects.all())


def test_review_request_on_preview_attempt_is_rejected(instructor, quiz):
    item = create_graded_attempt(quiz, instructor, CORRECT_ANSWERS).items.get()
    with pytest.raises(BusinessRuleError, match="preview"):
        create_review_request(item, "slope", "Trying this out")


@pytest.fixture
def enrollment_pair(course):
    return enroll_user(course, self_declared=True), Enrollment.objects.create(course=course, student_id="7")


def test_enrollment_merge_succeeds_after_duplicate_accommodation_is_removed(
    instructor, quiz, enrollment_pair
):
    for enrollment in enrollment_pair:
        set_accommodation(instructor, quiz, enrollment, extra_attempts=1)
    with pytest.raises(BusinessRuleError, match="Remove"):
        merge_enrollments(instructor, [enrollment_pair])
    set_accommodation(instructor, quiz, enrollment_pair[0])
    merge_enrollments(instructor, [enrollment_pair])
    assert enrollment_pair[0].accommodations.get().extra_attempts == 1


def test_enrollment_merge_gives_printed_paper_no_attempt_number(instructor, quiz, enrollment_pair):
    joined, _ = enrollment_pair
    Enrollment.objects.filter(pk=joined.pk).update(dropped=True)
    generate_papers(instructor, quiz)
    Enrollment.objects.update(dropped=False)
    merge_enrollments(instructor, [enrollment_pair])
    assert start_attempt(quiz, joined).number == 1


def test_enrollment_merge_keeps_lab_exemption_and_drops_duplicate_rows(instructor, quiz, enrollment_pair):
    joined, listed = enrollment_pair
    for enrollment in enrollment_pair:
        quiz.lab_statuses.create(enrollment=enrollment, is_exempt=enrollment == listed)
        quiz.practice_sets.create(enrollment=enrollment, targets=[])
        quiz.notifications.create(enrollment=enrollment, kind="due", key="1")
    merge_enrollments(instructor, [enrollment_pair])
    assert joined.lab_statuses.get().is_exempt and joined.practice_sets.count() == 1
    assert joined.notifications.count() == 1
