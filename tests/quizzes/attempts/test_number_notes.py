import pytest

from quizzes.attempts.services.lifecycle import start_attempt
from tests import factories

WARNING = "significant digits, unless this is exact."


@pytest.fixture
def attempt(instructor, student):
    specs = [factories.TEXTBOOK | {"method": method} for method in ("software", "hand")]
    return start_attempt(factories.make_quiz(instructor, specs), student)


def test_note_with_too_few_digits_warns_regardless_of_key(attempt, student, client_for):
    client = client_for(student)

    def get_note(text, position=1):
        url = f"{attempt.get_absolute_url()}problems/{position}/read/"
        parsed = client.get(url, {"part": "slope", "text": text}).json()
        assert not parsed["unreadable"]
        return parsed["note"]

    # The key is exactly 0.6.
    assert get_note("0.6") == f"Read as 0.6. Too few {WARNING}"
    assert get_note("0.9") == f"Read as 0.9. Too few {WARNING}"
    assert {get_note(text) for text in ("0.600", "3/5", "1 - 0.4")} == {"Read as 0.6"}
    assert get_note("0.6", position=2) == "Read as 0.6"


def test_saved_answer_keeps_its_warning_and_counts_as_answered(attempt, student, client_for):
    client, url = client_for(student), attempt.get_absolute_url()
    client.post(
        url, {"revision": 0} | {f"1.{name}": text for name, text in factories.CORRECT_ANSWERS.items()}
    )
    page = client.get(url).text
    assert page.count(WARNING) == 4 and 'title="Problem 1: answered"' in page
