"""Quiz instructions whose maths cannot be rendered."""

from django.urls import reverse

from quizzes.models import Quiz
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.assignments.test_policy import SETTINGS

NESTED_INSTRUCTIONS = "$" + "{" * 1_500 + "x$"


def test_page_and_api_reject_unrenderable_instructions(quiz, instructor, client_for):
    form_data = SETTINGS | {"instructions": NESTED_INSTRUCTIONS}
    page = client_for(instructor).post(reverse("quiz_settings", args=[quiz.pk]), form_data).text
    assert "cannot be set" in page and NESTED_INSTRUCTIONS in page
    errors = TokenApiClient(instructor).send_json(
        "patch", f"quizzes/{quiz.pk}/", 400, instructions=NESTED_INSTRUCTIONS
    )
    assert "cannot be set" in str(errors)
    assert Quiz.objects.get().instructions == ""


def test_stored_unrenderable_instructions_block_nothing(quiz, instructor, student, client_for):
    Quiz.objects.update(instructions=NESTED_INSTRUCTIONS)
    assert NESTED_INSTRUCTIONS in client_for(student).get(quiz.get_absolute_url()).text
    assert (
        TokenApiClient(instructor).send_json("patch", f"quizzes/{quiz.pk}/", title="Renamed")["title"]
        == "Renamed"
    )
