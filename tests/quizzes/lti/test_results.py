from decimal import Decimal

import pytest
from django.urls import reverse

from quizzes.gradebook.services import overrides
from quizzes.lti.results import LmsResult
from quizzes.models import LtiColumn, LtiPlatform
from quizzes.operations.backups import disable_lms_connections
from tests.factories import CORRECT_ANSWERS, create_graded_attempt
from tests.quizzes.lti.lms import SCOPES


@pytest.fixture
def post_action(client_for, instructor, ada):
    def post_to_column(route):
        url = reverse(route, args=[instructor.course_id, LtiColumn.objects.get().pk])
        return client_for(instructor).post(url, follow=True)

    return post_to_column


@pytest.mark.parametrize("dialect", ["moodle"])
def test_overridden_grade_is_shown_as_different(
    lms, instructor, quiz, ada, advance_clock, get_states, post_action
):
    lms.columns[1]["item"]["scoreMaximum"] = 100
    create_graded_attempt(quiz, ada, CORRECT_ANSWERS)
    advance_clock()
    assert get_states() == {"Ada": "Sent"} and LtiColumn.objects.get().read_at
    lms.get_grades()["Ada-Id"], lms.columns[1]["overridden"] = 62.5, {"Ada-Id"}
    overrides.override_total(instructor, quiz, ada, Decimal(3), "Appeal")
    advance_clock(), advance_clock(60)
    assert get_states() == {"Ada": "Different in the LMS"}
    page = post_action("lti_compare")
    assert "Moodle has 2.5 of 4" in page.text and "untick Overridden" in page.text
    lms.get_grades()["Ada-Id"] = 75
    advance_clock()
    assert get_states() == {"Ada": "Sent"} and len(lms.posts) == 2


def test_hourly_read_finds_erased_and_added_grades_and_sends_nothing(
    lms, quiz, ada, bo, advance_clock, get_states, post_action
):
    lms.page_size = 1
    create_graded_attempt(quiz, ada, CORRECT_ANSWERS)
    advance_clock()
    lms.columns[1]["grades"] = {"Stranger-Id": 1, "Bo-Id": 0}
    advance_clock(3700)
    assert set(get_states().values()) == {"Different in the LMS"} and len(lms.posts) == 1
    post_action("lti_send_again")
    advance_clock(70)
    assert lms.get_grades() == {"Stranger-Id": 1, "Bo-Id": 0, "Ada-Id": 4}
    assert get_states() == {"Ada": "Sent", "Bo": "Different in the LMS"}


def test_missing_results_scope_is_shown_and_scores_are_sent(lms, quiz, ada, advance_clock, post_action):
    lms.scopes.remove(SCOPES["results"])
    create_graded_attempt(quiz, ada, CORRECT_ANSWERS)
    advance_clock()
    assert (
        lms.get_grades() == {"Ada-Id": 4} and "could not read the grades" in post_action("lti_compare").text
    )


@pytest.mark.parametrize(
    ("result", "points", "out_of", "expected"),
    [
        ({"resultScore": 0.67, "resultMaximum": 1}, "2", "3", True),
        ({"resultScore": 66.66667, "resultMaximum": 100}, "2", "3", True),
        ({"resultScore": 2.01, "resultMaximum": 3}, "2", "3", False),
        ({"resultScore": 0.5}, "2", "4", True),
        ({"resultScore": None}, "0", "4", False),
    ],
)
def test_result_comparison_allows_only_rounding(result, points, out_of, expected):
    assert LmsResult(userId=7, **result).matches(Decimal(points), Decimal(out_of)) is expected


@pytest.mark.parametrize("can_read", [True, False])
def test_restored_site_sends_no_stale_score(
    lms, instructor, quiz, ada, bo, advance_clock, get_states, can_read
):
    for student in (ada, bo):
        overrides.override_total(instructor, quiz, student, Decimal(1), "Before the backup")
    lms.get_grades()["Ada-Id"] = 4
    if not can_read:
        lms.scopes.remove(SCOPES["results"])
    disable_lms_connections()
    advance_clock()
    assert lms.posts == [] and not LtiPlatform.objects.get().enabled
    LtiPlatform.objects.update(enabled=True)
    advance_clock(), advance_clock(4000)
    if can_read:
        assert lms.get_grades() == {"Ada-Id": 4, "Bo-Id": 1}
        assert get_states() == {"Ada": "Different in the LMS", "Bo": "Sent"}
    else:
        assert lms.posts == [] and set(get_states().values()) == {"Paused"}
