from decimal import Decimal

import pytest
from django.urls import reverse

from quizzes.gradebook.services import overrides
from quizzes.models import LtiColumn, LtiScore, Role
from tests.factories import make_quiz, run_jobs
from tests.quizzes.lti.support import add_quiz_link, run_launch

SUBJECTS = [f"Student{number}-Id" for number in range(6)]


@pytest.fixture(autouse=True)
def _score_two_quizzes(lms, link, instructor, quiz):
    for subject in SUBJECTS:
        lms.enroll_user(f"{subject.removesuffix('-Id')} Lee")
    for linked_quiz in (quiz, make_quiz(instructor, title="Quiz 2")):
        run_launch(lms, "Ines-Id", add_quiz_link(lms, linked_quiz))
        run_jobs()
        for student in link.course.enrollments.filter(role=Role.STUDENT):
            overrides.override_total(instructor, linked_quiz, student, Decimal(2), "Paper")


@pytest.mark.parametrize("dialect", ["moodle"])
@pytest.mark.parametrize("locked_count", [5, 6])
def test_locked_grades_delay_no_other_score(lms, advance_clock, locked_count):
    lms.columns[1]["locked"] = set(SUBJECTS[:locked_count])
    advance_clock()
    assert list(lms.get_grades(1)) == SUBJECTS[locked_count:] and sorted(lms.get_grades(2)) == SUBJECTS
    assert "is locked there" in LtiScore.objects.filter(state="waiting").first().error
    lms.columns[1]["locked"] = set()
    advance_clock(40)
    assert sorted(lms.get_grades(1)) == SUBJECTS


@pytest.mark.parametrize("dialect", ["brightspace"])
def test_unknown_and_dropped_students_do_not_pause_a_column(lms, advance_clock):
    del lms.people[SUBJECTS[0]]
    lms.people[SUBJECTS[1]]["status"] = "Inactive"
    advance_clock()
    assert sorted(lms.get_grades(1)) == sorted(lms.get_grades(2)) == SUBJECTS[2:]
    assert set(LtiColumn.objects.values_list("paused", "error")) == {(False, "")}


def test_deleted_column_delays_no_other_and_can_be_replaced(lms, advance_clock, client_for, instructor, quiz):
    del lms.columns[1]
    advance_clock()
    assert sorted(lms.get_grades(2)) == SUBJECTS and len(lms.posts) == 7
    client = client_for(instructor)
    assert "Make a new column" in client.get(quiz.lti_columns.get().get_absolute_url()).text
    client.post(reverse("lti_add_column", args=[quiz.pk]))
    run_jobs()
    advance_clock()
    assert sorted(lms.get_grades(3)) == SUBJECTS and not quiz.lti_columns.get().paused


def test_outage_stops_the_run_and_its_column_goes_last(lms, advance_clock):
    lms.injected_errors = [503]
    advance_clock()
    assert len(lms.posts) == 1
    lms.injected_errors = [0] * 6 + [503]
    advance_clock(40)
    assert (sorted(lms.get_grades(2)), lms.get_grades(1)) == (SUBJECTS, {})
