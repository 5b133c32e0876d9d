import pytest

from quizzes.attempts.services.lifecycle import start_attempt
from tests.attempt_helpers import load_item_answers, submit_attempt_form
from tests.factories import TEXTBOOK, make_quiz

SPEC_WITH_HINT = TEXTBOOK | {"parts": [{"name": "slope", "hints": ["Start from the means."]}, "intercept"]}


@pytest.fixture
def homework(instructor, student):
    return start_attempt(make_quiz(instructor, [SPEC_WITH_HINT], checks=2, hints=True), student)


def post_check(client, attempt, fields, button="check"):
    attempt.refresh_from_db()
    return submit_attempt_form(client, attempt, button, fields, attempt.revision, value=1)


def list_verdicts(page):
    return [part.result and part.result.verdict for part in page.context["cards"][0].parts]


def test_check_wrong_answer_names_mistake_without_key(student_client, homework):
    page = post_check(student_client, homework, {"1.slope": "0.6", "1.intercept": "5.8"})

    assert list_verdicts(page) == ["correct", "incorrect"]
    assert page.context["cards"][0].parts[1].mistake
    assert "1 of 2 checks used" in page.text
    assert "2.2" not in page.text.partition("problem-parts")[2]


@pytest.mark.parametrize("submitted_text", ["0..6", ""])
def test_check_unreadable_or_blank_answer_is_not_counted(student_client, homework, submitted_text):
    page = post_check(student_client, homework, {"1.slope": submitted_text})

    assert "No check was used" in page.text and list_verdicts(page) == [None, None]
    assert homework.items.get().checks_used == 0


def test_check_unchanged_answers_is_not_counted(student_client, homework):
    for _ in range(3):
        post_check(student_client, homework, {"1.slope": "0.9"})

    assert homework.items.get().checks_used == 1


@pytest.mark.parametrize("button", ["check", "save"])
def test_check_past_limit_saves_without_marking(student_client, homework, button):
    for submitted_text in ("0.8", "0.9"):
        post_check(student_client, homework, {"1.slope": submitted_text})

    page = post_check(student_client, homework, {"1.slope": "0.6"}, button)

    assert list_verdicts(page) == [None, None]
    assert load_item_answers(homework) == {"slope": "0.6"}


@pytest.mark.parametrize(
    "settings",
    [{}, {"checks": 2, "marks_release": "after_close"}, {"checks": 2, "marks_release": "withheld"}],
)
def test_check_when_disabled_or_marks_withheld_is_rejected(student_client, instructor, student, settings):
    attempt = start_attempt(make_quiz(instructor, [SPEC_WITH_HINT], **settings), student)

    page = post_check(student_client, attempt, {"1.slope": "0.6"})

    assert "cannot be checked" in page.text and list_verdicts(page) == [None, None]
    assert 'name="check"' not in page.text and "Start from the means." not in page.text


def test_attempt_page_with_hints_enabled_shows_hints(student_client, homework):
    assert "Start from the means." in student_client.get(homework.get_absolute_url()).text
