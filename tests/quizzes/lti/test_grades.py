import io
import json
from datetime import timedelta
from decimal import Decimal

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from quizzes import tasks
from quizzes.assignments.services.quizzes import set_accommodation, update_quiz
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.gradebook.queries.schemes import GradingScheme
from quizzes.gradebook.services import overrides
from quizzes.gradebook.services.schemes import save_grading_scheme
from quizzes.lti import connection as lms_connection
from quizzes.lti import grade_passback, score_sending
from quizzes.models import Course, Enrollment, Job, LtiColumn, LtiScore, Role, Section
from tests.factories import CORRECT_ANSWERS, create_graded_attempt, enroll_user, run_jobs
from tests.quizzes.lti.support import add_quiz_link, run_launch

THREE_POINT_ANSWERS = CORRECT_ANSWERS | {"sse": "99"}
each_dialect = pytest.mark.parametrize("dialect", ["canvas", "moodle"])


def list_posted_scores(lms):
    return [post["scoreGiven"] for post in lms.posts if "scoreGiven" in post]


@each_dialect
def test_passback_sends_each_score_change(lms, instructor, quiz, ada, bo, advance_clock, get_states, dialect):
    attempt = create_graded_attempt(quiz, ada, THREE_POINT_ANSWERS)
    assert get_states() == {"Ada": "Waiting", "Bo": "No score"}
    advance_clock()
    assert lms.get_grades() == {"Ada-Id": 3} and get_states() == {"Ada": "Sent", "Bo": "No score"}
    part = overrides.override_part(instructor, attempt.items.get(), "sse", Decimal("0.5"))
    advance_clock()
    assert lms.get_grades() == {"Ada-Id": 3.5}
    overrides.withdraw_override(instructor, part)
    zero = overrides.override_total(instructor, quiz, bo, Decimal(0), "Absent")
    advance_clock()
    assert lms.get_grades() == {"Ada-Id": 3, "Bo-Id": 0}
    overrides.withdraw_override(instructor, zero)
    overrides.excuse_student(instructor, quiz, ada, "Ill")
    advance_clock()
    advance_clock(4000)
    assert lms.get_grades() == {} and len(lms.posts) == 6


def test_passback_sends_regrade_and_undo(lms, instructor, quiz, ada, advance_clock, client_for):
    create_graded_attempt(quiz, ada, THREE_POINT_ANSWERS)
    advance_clock()
    slot, client = quiz.slots.get(), client_for(instructor)
    entry = slot.entries.get()
    form = {
        f"points-{slot.pk}": 8,
        f"treatment-{slot.pk}": "credited",
        f"version-{entry.pk}": entry.version_id,
    }
    regrade = client.post(reverse("quiz_regrade", args=[quiz.pk]), form).url
    advance_clock()
    assert len(lms.posts) == 1  # a preview
    for action, expected in [("apply", (8, 8)), ("undo", (3, 4))]:
        client.post(f"{regrade}{action}/")
        run_jobs()
        advance_clock()
        assert (lms.posts[-1]["scoreGiven"], lms.posts[-1]["scoreMaximum"]) == expected


def test_passback_waits_for_release(lms, instructor, quiz, ada, advance_clock, get_states, client_for):
    quiz = update_quiz(instructor, quiz, marks_release="withheld")
    create_graded_attempt(quiz, ada, THREE_POINT_ANSWERS)
    client_for(instructor).post(reverse("lti_send_again", args=[quiz.course_id, LtiColumn.objects.get().pk]))
    advance_clock(4000)
    assert list_posted_scores(lms) == [] and get_states() == {"Ada": "Held until release"}
    update_quiz(instructor, quiz, marks_released=True)
    advance_clock()
    assert lms.get_grades() == {"Ada-Id": 3}


def test_scheduled_release_waits_for_extensions(lms, instructor, quiz, ada, bo, advance_clock):
    closes_at = timezone.now() + timedelta(minutes=5)
    quiz = update_quiz(instructor, quiz, marks_release="after_close", closes_at=closes_at)
    quiz.accommodations.create(enrollment=bo, closes_at=closes_at + timedelta(minutes=5))
    create_graded_attempt(quiz, ada, THREE_POINT_ANSWERS)
    advance_clock(), advance_clock(400)
    assert list_posted_scores(lms) == []
    advance_clock(220)
    assert lms.get_grades() == {"Ada-Id": 3, "Bo-Id": 0}


def test_missing_work_is_sent_as_zero_only_if_course_allows(lms, instructor, quiz, ada, bo, advance_clock):
    Course.objects.update(sends_missing_zeros=False)
    update_quiz(instructor, quiz, closes_at=timezone.now() + timedelta(minutes=5))
    create_graded_attempt(quiz, ada, THREE_POINT_ANSWERS)
    advance_clock(), advance_clock(400)
    assert lms.get_grades() == {"Ada-Id": 3}
    save_grading_scheme(instructor, GradingScheme(send_zeros_to_lms=True))
    advance_clock()
    assert lms.get_grades() == {"Ada-Id": 3, "Bo-Id": 0}
    set_accommodation(instructor, quiz, bo, closes_at=timezone.now() + timedelta(days=1))
    advance_clock(), advance_clock()
    assert lms.get_grades().get("Bo-Id") is None


def test_retry_is_suppressed_when_release_is_revoked(lms, instructor, quiz, ada, advance_clock):
    lms.injected_errors = [503]
    create_graded_attempt(quiz, ada, THREE_POINT_ANSWERS)
    advance_clock()
    update_quiz(instructor, quiz, marks_release="withheld")
    advance_clock(4000)
    assert lms.get_grades() == {}


@each_dialect
def test_retry_sends_latest_score(lms, instructor, quiz, ada, advance_clock, get_states, dialect):
    lms.injected_errors = [503, 500]
    create_graded_attempt(quiz, ada, THREE_POINT_ANSWERS)
    advance_clock(), advance_clock(10)
    assert len(lms.posts) == 1 and get_states() == {"Ada": "Trying again"}
    advance_clock(30)
    overrides.override_total(instructor, quiz, ada, Decimal(1), "Copied")
    advance_clock(), advance_clock(4000)
    assert [post["scoreGiven"] for post in lms.posts] == [3, 3, 1] and lms.get_grades() == {"Ada-Id": 1}
    assert get_states() == {"Ada": "Sent"} and LtiColumn.objects.get().error == ""


@each_dialect
def test_passback_after_timeout_sends_corrected_score(
    lms, instructor, quiz, ada, advance_clock, monkeypatch, dialect
):
    create_graded_attempt(quiz, ada, THREE_POINT_ANSWERS)
    advance_clock()
    lms.injected_errors = ["hang"]
    mistake = overrides.override_total(instructor, quiz, ada, Decimal(1), "Wrong student")
    with monkeypatch.context() as patch:
        patch.setattr(lms_connection, "TIMEOUT_SECONDS", 0.5)
        advance_clock()
    assert LtiScore.objects.get().error == "The LMS did not answer."
    overrides.withdraw_override(instructor, mistake)
    advance_clock()
    assert [post["scoreGiven"] for post in lms.posts] == [3, 1, 3] and lms.get_grades() == {"Ada-Id": 3}


@pytest.mark.parametrize("dialect", ["moodle"])
def test_changes_within_one_second_are_delayed(lms, instructor, quiz, ada, advance_clock):
    for points in (1, 2):
        overrides.override_total(instructor, quiz, ada, Decimal(points), "By hand")
        advance_clock(-0.5 if lms.posts else 0)
    advance_clock(3)
    assert [post["scoreGiven"] for post in lms.posts] == [1, 2] and lms.get_grades() == {"Ada-Id": 2}


@each_dialect
def test_rejected_score_does_not_block_other_students(
    lms, quiz, ada, bo, advance_clock, get_states, monkeypatch, dialect
):
    monkeypatch.setattr(score_sending, "MAX_TRY_COUNT", 2)
    del lms.people["Ada-Id"]
    create_graded_attempt(quiz, ada, CORRECT_ANSWERS), create_graded_attempt(quiz, bo, THREE_POINT_ANSWERS)
    advance_clock()
    assert get_states() == {"Ada": "Trying again", "Bo": "Sent"}
    advance_clock(40), advance_clock(4000)
    assert get_states() == {"Ada": "Failed", "Bo": "Sent"}
    assert len(lms.posts) == (5 if dialect == "canvas" else 3)  # each refused submission is tried without it
    assert "not a student" in LtiScore.objects.get(state="failed").error


def test_passback_recovers_from_unpublished_assignment_and_revoked_token(lms, quiz, ada, advance_clock):
    lms.is_published = False
    create_graded_attempt(quiz, ada, THREE_POINT_ANSWERS)
    advance_clock()
    lms.is_published = True
    lms.tokens.clear()
    advance_clock(40)
    assert lms.get_grades() == {"Ada-Id": 3}


def test_deleted_line_item_pauses_passback_until_resumed(
    lms, instructor, quiz, ada, bo, advance_clock, get_states, client_for
):
    column = lms.columns.pop(1)
    create_graded_attempt(quiz, ada, CORRECT_ANSWERS), create_graded_attempt(quiz, bo, THREE_POINT_ANSWERS)
    advance_clock(), advance_clock(4000)
    assert len(lms.posts) == 1 and set(get_states().values()) == {"Paused"}
    lms.columns[1] = column
    url = reverse("lti_pause", args=[quiz.course_id, LtiColumn.objects.get().pk])
    client_for(instructor).post(url, {"resume": ""})
    advance_clock()
    assert lms.get_grades() == {"Ada-Id": 4, "Bo-Id": 3}


def test_add_column_twice_creates_one_line_item(lms, link, instructor, quiz, advance_clock, client_for):
    lms.enroll_user("Ada King")
    run_launch(lms, "Ines-Id")
    run_jobs()
    overrides.override_total(instructor, quiz, Enrollment.objects.get(given_name="Ada"), Decimal(2), "Paper")
    for _ in range(2):
        client_for(instructor).post(reverse("lti_add_column", args=[quiz.pk]))
        run_jobs()
    advance_clock()
    assert len(lms.columns) == 1 and lms.get_grades() == {"Ada-Id": 2}


def test_batch_over_time_budget_continues_in_new_job(lms, quiz, ada, bo, monkeypatch):
    create_graded_attempt(quiz, ada, CORRECT_ANSWERS), create_graded_attempt(quiz, bo, THREE_POINT_ANSWERS)
    monkeypatch.setattr(grade_passback, "time", type("Clock", (), {"monotonic": lambda: 11 * len(lms.posts)}))
    tasks.schedule_grade_passback(), tasks.schedule_grade_passback()
    assert Job.objects.filter(kind="lti_grades").count() == 1
    run_jobs()
    assert [job.result for job in Job.objects.filter(kind="lti_grades")] == [{"sent": 1}] * 2


def test_passback_omits_previews_and_assistant_sees_only_assigned_sections(
    lms, instructor, quiz, ada, bo, advance_clock, get_states
):
    run_launch(lms, "Ines-Id", 0)
    create_graded_attempt(quiz, instructor, CORRECT_ANSWERS)
    create_graded_attempt(quiz, enroll_user(quiz.course, "sam"), CORRECT_ANSWERS)
    advance_clock()
    assert lms.posts == [] and get_states()["Sam"] == "Not found in the LMS"
    assistant, section = (
        enroll_user(quiz.course, role=Role.ASSISTANT),
        Section.objects.create(course=quiz.course),
    )
    assistant.assisted_sections.add(section)
    section.students.add(bo)
    assert list(get_states(assistant)) == ["Bo"]


def test_submission_queries_no_lti_table_and_idle_check_uses_one_query(
    quiz, ada, advance_clock, django_assert_num_queries
):
    with CaptureQueriesContext(connection) as queries:
        submit_attempt(start_attempt(quiz, ada), {})
        run_jobs()
        tasks.process_overdue_work()
    assert not any("quizzes_lti" in query["sql"] for query in queries)
    advance_clock()
    with django_assert_num_queries(1):
        tasks.schedule_grade_passback()


def test_no_zero_is_sent_for_a_student_with_work_under_an_unmatched_account(
    lms, link, instructor, quiz, advance_clock
):
    lms.enroll_user("Ada King"), lms.enroll_user("Bo Peep")
    run_launch(lms, "Ines-Id", add_quiz_link(lms, quiz))
    run_jobs()
    joiner = enroll_user(quiz.course, "ak", given_name="Ada", family_name="King", self_declared=True)
    create_graded_attempt(quiz, joiner, CORRECT_ANSWERS)
    update_quiz(instructor, quiz, closes_at=timezone.now() + timedelta(minutes=5))
    advance_clock(), advance_clock(4000)
    assert lms.get_grades() == {"Bo-Id": 0}


def test_export_and_erasure_include_lti_data(lms, quiz, ada, advance_clock):
    create_graded_attempt(quiz, ada, THREE_POINT_ANSWERS)
    advance_clock()
    lms.context = "not connected"
    run_launch(lms, "Ada-Id")  # left unfinished
    call_command("export_person", "ada@example.edu", stdout=(output := io.StringIO()))
    data = json.loads(output.getvalue())
    assert [data[f"quizzes.Lti{model}"][0]["subject"] for model in ("Identity", "Member")] == ["Ada-Id"] * 2
    assert Decimal(data["quizzes.LtiScore"][0]["points"]) == 3
    call_command("erase_person", "ada@example.edu", "--yes")
    database_dump = str([list(model._base_manager.values()) for model in apps.get_models()])
    assert "Ada-Id" not in database_dump and "ada@example.edu" not in database_dump
