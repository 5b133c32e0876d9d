from datetime import timedelta

import pytest
from django.db import transaction
from django.urls import reverse

from quizzes.assignments.services.slots import upgrade_to_latest_version
from quizzes.attempts.services import grading
from quizzes.attempts.services.lifecycle import (
    close_expired_attempts,
    refresh_deadlines,
    start_attempt,
    submit_attempt,
)
from quizzes.attempts.services.proctoring import reissue_items, reopen_attempt
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.scores import compute_effective_score
from quizzes.models import Attempt, AuditEntry, Grade, ProblemVersion, Role, Section, SlotProblem
from tests.attempt_helpers import load_item_answers, post_autosave, set_remaining_seconds, submit_attempt_form
from tests.factories import CORRECT_ANSWERS, RANDOM, create_graded_attempt, enroll_user, make_quiz, run_jobs


def get_monitor_url(quiz):
    return reverse("quiz_attempts", args=[quiz.pk])


def get_manage_url(attempt):
    return reverse("manage_attempt", args=[attempt.pk])


def get_minutes_left(attempt):
    return round(Attempt.objects.get(pk=attempt.pk).seconds_left / 60)


def test_monitor_lists_student_stages_and_excludes_previews(
    client_for, instructor, exam, attempt, classmate, course
):
    create_graded_attempt(exam, classmate, CORRECT_ANSWERS)
    enroll_user(course, "noor")
    start_attempt(exam, instructor)
    set_remaining_seconds(attempt, 25 * 60)
    client = client_for(instructor)

    page = client.get(get_monitor_url(exam))

    assert page.context["counts"] == {"Not started": 1, "In progress": 1, "Submitted": 1}
    assert "25 min" in page.text and "Ines Tester" not in page.text
    for query, name in [({"stage": "Not started"}, "Noor Tester"), ({"q": "CLEO"}, "Cleo Tester")]:
        assert [str(row[0]) for row in client.get(get_monitor_url(exam), query).context["rows"]] == [name]


def test_add_time_to_single_attempt_survives_deadline_refresh(
    client_for, instructor, exam, attempt, student, classmate
):
    other = start_attempt(exam, classmate)

    client_for(instructor).post(get_manage_url(attempt), {"minutes": 15})
    refresh_deadlines(exam.attempts.all())

    assert (get_minutes_left(attempt), get_minutes_left(other)) == (75, 60)
    assert post_autosave(client_for(student), attempt, 0, {}).json()["seconds_left"] > 74 * 60
    assert AuditEntry.objects.get().enrollment == student


def test_add_time_by_assistant_affects_only_assisted_section(client_for, course, exam, attempt):
    section = Section.objects.create(course=course, name="A")
    assistant = enroll_user(course, role=Role.ASSISTANT)
    assistant.assisted_sections.add(section)
    section_attempts = [start_attempt(exam, enroll_user(course, section=section)) for _ in range(2)]

    client_for(assistant).post(get_monitor_url(exam), {"minutes": 10})

    assert [get_minutes_left(open_attempt) for open_attempt in [*section_attempts, attempt]] == [70, 70, 60]


@pytest.mark.parametrize("minutes", ["0", "-5", "soon", "99999999999"])
def test_add_time_with_invalid_minutes_shows_error(client_for, instructor, attempt, minutes):
    page = client_for(instructor).post(get_manage_url(attempt), {"minutes": minutes})

    assert "field-error" in page.text and get_minutes_left(attempt) == 60


def test_reopen_keeps_answers_and_supersedes_grade(client_for, instructor, student, attempt):
    post_autosave(client_for(student), attempt, 0, {"1.slope": "0.6"})
    set_remaining_seconds(attempt, -3600)
    close_expired_attempts(Attempt.objects.all())
    run_jobs()

    client_for(instructor).post(get_manage_url(attempt), {"minutes": 10, "reopen": ""})
    refresh_deadlines(Attempt.objects.all())

    assert get_minutes_left(attempt) == 10
    assert compute_effective_score(attempt.quiz, student).status == "in_progress"
    submit_attempt(attempt, {"1.intercept": "2.2"})
    run_jobs()
    assert compute_effective_score(attempt.quiz, student).points == 2
    assert list(attempt.grades.order_by("pk").values_list("points", "superseded")) == [(1, True), (2, False)]


def test_store_grades_marked_before_reopen_stores_nothing(instructor, attempt):
    submit_attempt(attempt, {"1.slope": "9"})
    attempt.refresh_from_db()
    outdated = grading.mark_attempts(
        {attempt.pk: attempt.revision}, grading.list_quiz_entries(attempt.quiz_id)
    )
    reopen_attempt(instructor, attempt, 5)
    submit_attempt(attempt, {"1.slope": "0.6"})

    with transaction.atomic():
        grading.store_grades(outdated, 0, Attempt.State.SUBMITTED)
    run_jobs()

    assert Grade.objects.get().points == 1


def test_reopen_with_another_open_attempt_is_rejected(instructor, student):
    quiz = make_quiz(instructor, max_attempts=2)
    first = create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    start_attempt(quiz, student)

    with pytest.raises(BusinessRuleError, match="another attempt in progress"):
        reopen_attempt(instructor, first, 5)
    assert not first.grades.get().superseded


def test_manage_page_with_released_solutions_shows_warning(client_for, instructor, student, quiz):
    attempt = create_graded_attempt(quiz, student, CORRECT_ANSWERS)

    assert "already have seen the solutions" in client_for(instructor).get(get_manage_url(attempt)).text


def test_reissue_moves_only_open_attempts_to_new_version(client_for, instructor, student, classmate):
    quiz = make_quiz(instructor, [RANDOM, RANDOM], time_limit=60)
    attempt, finished = start_attempt(quiz, student), create_graded_attempt(quiz, classmate)
    post_autosave(client_for(student), attempt, 0, {"1.slope": "7", "2.slope": "8"})
    before = attempt.items.get(position=1)
    problem = before.entry.version.problem
    problem.latest = ProblemVersion.objects.create(problem=problem, number=2, spec=RANDOM | {"n": 8})
    problem.save()
    upgrade_to_latest_version(instructor, SlotProblem.objects.get(pk=before.entry_id))
    assert "1 attempt in progress still has" in client_for(instructor).get(get_monitor_url(quiz)).text

    client_for(instructor).post(get_monitor_url(quiz), {"reissue": before.entry_id})

    item = attempt.items.get(position=1)
    assert len(item.variant["data"]["x"]) == 8 and item.entry.version == problem.latest
    assert item.replaced == [{"entry": before.entry_id, "variant": before.variant, "answers": {"slope": "7"}}]
    assert (load_item_answers(attempt, 1)["slope"], load_item_answers(attempt, 2)["slope"]) == ("", "8")
    assert finished.items.get(position=1).entry_id == before.entry_id


def test_reissue_blocks_save_and_submit_from_stale_page(student_client, instructor, attempt):
    reissue_items(instructor, attempt.items.all())

    reply = post_autosave(student_client, attempt, 0, {"1.slope": "7"}, tab="a", edits=1).json()
    page = submit_attempt_form(student_client, attempt, "hand_in", {})

    assert reply["is_reissued"] and reply["refused"] == {"1.slope": "7"}
    assert "Staff have replaced one of your problems" in page.text
    assert Attempt.objects.get().is_open


def test_deadline_across_dst_change_uses_elapsed_time(attempt, course):
    course.time_zone = "Europe/London"
    course.save()
    Attempt.objects.update(started_at="2026-10-25T00:30:00Z")

    refresh_deadlines(Attempt.objects.all())

    attempt.refresh_from_db()
    assert attempt.deadline - attempt.started_at == timedelta(hours=1)
    assert f"{attempt.deadline.astimezone(course.zone):%H:%M %Z}" == "01:30 GMT"
