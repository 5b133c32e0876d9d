import pytest

from quizzes.attempts.services.lifecycle import start_attempt
from tests import factories


@pytest.fixture
def exam(instructor):
    return factories.make_quiz(instructor, kind="exam", time_limit=60)


@pytest.fixture
def attempt(exam, student):
    return start_attempt(exam, student)


@pytest.fixture
def student_client(client_for, student):
    return client_for(student)
