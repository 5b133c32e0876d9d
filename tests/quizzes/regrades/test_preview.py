import re
from decimal import Decimal

import pytest
from django.urls import reverse

from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.gradebook.services import overrides
from quizzes.models import Attempt, Course, ProblemVersion, Quiz
from quizzes.regrades.services import marking_rules, regrades
from tests.factories import (
    CORRECT_ANSWERS,
    RANDOM,
    TEXTBOOK,
    create_graded_attempt,
    enroll_user,
    make_quiz,
    run_jobs,
)
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.gradebook.support import (
    HALF,
    WITH_TEXT,
    WRITTEN,
    get_status_and_points,
    override_mark,
    run_regrade,
)

LENIENT = TEXTBOOK | {"parts": [{"name": "slope", "tolerance": 0.1}, "intercept", "sse", "r_squared"]}
COUNTS = ("rose", "fell", "marked", "unmarked", "rescaled", "unchanged")


def get_preview(instructor, planned):
    return TokenApiClient(instructor).get(f"quizzes/{planned.quiz_id}/regrades/{planned.edition}/")


def get_counts(instructor, planned):
    preview = get_preview(instructor, planned)
    return {name: preview[name] for name in COUNTS if preview[name]}


def preview_version(instructor, quiz, spec):
    entry = quiz.slots.first().entries.get()
    version = ProblemVersion.objects.create(problem=entry.version.problem, number=2, spec=spec)
    rules = marking_rules.get_current_rules(quiz.pk) | {"versions": {str(entry.pk): version.pk}}
    planned = regrades.create_regrade(instructor, quiz, rules)
    run_jobs()
    return planned


def test_staff_score_keeps_its_share_through_drop_and_undo(instructor, student):
    quiz = make_quiz(instructor, [TEXTBOOK] * 5)
    overrides.override_total(instructor, quiz, student, Decimal("19.5"), "Oral")

    planned = run_regrade(instructor, quiz, treatment="dropped")

    [row] = TokenApiClient(instructor).list_results(f"courses/{quiz.course_id}/grades/")
    assert (row["points"], row["max_points"]) == (15.6, 16)
    assert get_counts(instructor, planned) == {"rescaled": 1}
    regrades.undo_regrade(instructor, planned)
    run_jobs()
    assert get_status_and_points(quiz, student) == ("graded", 19.5)


def test_preview_compares_percentages_when_maximum_changes(instructor, student, classmate, client_for):
    quiz = make_quiz(instructor, [TEXTBOOK] * 5)
    override_mark(
        instructor, create_graded_attempt(quiz, student, CORRECT_ANSWERS), "slope", 0
    )  # 19 of 20, then 16 of 16
    override_mark(
        instructor, create_graded_attempt(quiz, classmate, CORRECT_ANSWERS), "slope", 0, position=2
    )  # 19 of 20, then 15 of 16

    planned = run_regrade(instructor, quiz, treatment="dropped", apply=False)

    rows = client_for(instructor).get(planned.get_absolute_url()).context["rows"]
    assert [(enrollment, row.direction, row.percent_change) for enrollment, row in rows] == [
        (classmate, "fell", -1.25),
        (student, "rose", 5),
    ]


def test_preview_lists_scores_that_become_marked_or_unmarked(instructor, student, client_for):
    quiz = make_quiz(instructor, [WITH_TEXT])
    create_graded_attempt(quiz, student, WRITTEN)
    credited = run_regrade(instructor, quiz, treatment="credited")
    [change] = TokenApiClient(instructor).list_results(
        f"quizzes/{quiz.pk}/regrades/{credited.edition}/changes/"
    )
    assert (change["before"], change["after"], change["direction"]) == (None, 4, "marked")
    assert "Newly marked" in client_for(instructor).get(credited.get_absolute_url()).text

    assert get_counts(instructor, run_regrade(instructor, quiz, treatment="marked")) == {"unmarked": 1}


def test_preview_names_staff_marks_below_new_automatic_mark(instructor, quiz, student, classmate, client_for):
    override_mark(instructor, create_graded_attempt(quiz, student, {"slope": "0.66"}), "slope", "0.5")
    create_graded_attempt(quiz, classmate, {"slope": "0.66"})
    overrides.override_total(instructor, quiz, classmate, Decimal("0.25"), "Close")
    override_mark(
        instructor, create_graded_attempt(quiz, enroll_user(quiz.course), CORRECT_ANSWERS), "slope", 0
    )  # lowered on purpose

    planned = preview_version(instructor, quiz, LENIENT)

    assert [
        (mark["enrollment_id"], mark["label"], mark["staff_points"], mark["automatic_points"])
        for mark in get_preview(instructor, planned)["low_staff_marks"]
    ] == [(classmate.pk, "The whole score", 0.25, 1), (student.pk, "Fit a line: Slope", 0.5, 1)]
    assert "Fit a line: Slope" in client_for(instructor).get(planned.get_absolute_url()).text


@pytest.mark.parametrize("item_limit", [regrades.MAX_ITEMS_IN_REQUEST, 0])
def test_preview_includes_later_submissions(instructor, quiz, student, classmate, monkeypatch, item_limit):
    monkeypatch.setattr(regrades, "MAX_ITEMS_IN_REQUEST", item_limit)
    create_graded_attempt(quiz, student, HALF)
    planned = run_regrade(instructor, quiz, treatment="credited", apply=False)
    create_graded_attempt(quiz, classmate, HALF)
    if not item_limit:
        assert get_preview(instructor, planned)["job"]["active"]
        run_jobs()
    assert get_counts(instructor, planned) == {"rose": 2}

    overrides.excuse_student(instructor, quiz, student, "Ill")
    regrades.apply_regrade(instructor, planned)
    run_jobs()

    assert get_counts(instructor, planned) == {"rose": 1}


def test_apply_from_page_is_rejected_if_unseen_score_would_fall(instructor, student, client_for):
    quiz, client = make_quiz(instructor, [LENIENT]), client_for(instructor)
    planned = preview_version(instructor, quiz, TEXTBOOK)
    apply_pattern = r'action="([^"]*/apply/[^"]*)"'
    [stale_url] = re.findall(apply_pattern, client.get(planned.get_absolute_url()).text)
    create_graded_attempt(quiz, student, {"slope": "0.66"})

    page = client.post(stale_url, follow=True)
    run_jobs()
    assert "Nothing was applied" in page.text and "Sam Tester" in page.text
    assert get_status_and_points(quiz, student)[1] == 1

    client.post(*re.findall(apply_pattern, page.text))
    run_jobs()
    assert get_status_and_points(quiz, student)[1] == 0


def test_copies_omit_dropped_problems_and_renew_access_code(instructor, client_for):
    quiz = make_quiz(instructor, [TEXTBOOK, TEXTBOOK | {"title": "Kept"}], access_code="owl")
    run_regrade(instructor, quiz, treatment="dropped")
    client = client_for(instructor)
    client.post(reverse("copy_course", args=[quiz.course_id]), {"title": "Summer"})
    client.post(reverse("duplicate_quiz", args=[quiz.pk]))

    for copy in Course.objects.get(title="Summer").quizzes.get(), Quiz.objects.get(title="Quiz 1 (copy)"):
        assert list(copy.slots.values_list("position", "entries__version__problem__title")) == [(1, "Kept")]
        assert copy.access_code not in ("", "owl")


def test_preview_lists_attempt_whose_failed_marking_it_repairs(instructor, quiz, student):
    attempt = start_attempt(quiz, student)
    submit_attempt(attempt, {"1.slope": "0.6"})
    quiz.attempts.update(state=Attempt.State.FAULT)

    planned = preview_version(instructor, quiz, LENIENT)

    assert get_counts(instructor, planned) == {"marked": 1}
    assert get_status_and_points(quiz, student) == ("ungraded", None)
    regrades.apply_regrade(instructor, planned)
    run_jobs()
    assert (get_status_and_points(quiz, student), quiz.attempts.get().state) == (("graded", 1), "graded")


def test_drop_scores_attempt_that_cannot_be_marked(instructor, student, classmate, client_for):
    quiz = make_quiz(instructor, [RANDOM, TEXTBOOK])
    create_graded_attempt(quiz, classmate, CORRECT_ANSWERS)
    attempt = start_attempt(quiz, student)
    item = attempt.items.get(position=1)
    item.variant["data"]["x"] = [3] * 6  # no slope exists
    item.save()
    submit_attempt(attempt, {"1.slope": "1", "2.slope": "0.6"})
    run_jobs()
    assert get_status_and_points(quiz, student) == ("ungraded", None)

    planned = run_regrade(instructor, quiz, treatment="dropped")

    assert get_counts(instructor, planned)["marked"] == 1
    assert get_status_and_points(quiz, student) == ("graded", 1)
    Quiz.objects.update(solutions_released=True)
    assert "Dropped from the quiz" in client_for(student).get(attempt.get_absolute_url()).text
    regrades.undo_regrade(instructor, planned)
    run_jobs()
    assert (Quiz.objects.get().edition, student.attempts.get().state) == (0, "fault")


def test_preview_reports_new_submission_that_new_version_cannot_mark(instructor, quiz, student, client_for):
    constant_x = {"x": [2, 2, 2, 2, 2], "y": [2, 4, 5, 4, 5]}
    planned = preview_version(instructor, quiz, LENIENT)
    item = create_graded_attempt(quiz, student, CORRECT_ANSWERS).items.get()
    item.variant["data"] = constant_x
    item.save()

    assert client_for(instructor).get(planned.get_absolute_url()).status_code == 200
    planned.refresh_from_db()
    assert planned.job.is_active
