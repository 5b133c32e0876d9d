import pytest

from quizzes.banks.services import banks
from tests import factories


@pytest.fixture
def author(client_for, instructor):
    """The test client, signed in as the instructor."""
    return client_for(instructor)


@pytest.fixture
def store(instructor):
    """A factory that stores `spec` as a problem in the instructor's bank, without an audit."""
    return lambda spec=factories.TEXTBOOK: factories.make_version(instructor.user, spec).problem


@pytest.fixture
def bank(instructor):
    return banks.ensure_personal_bank(instructor.user)


@pytest.fixture
def colleague(course):
    return factories.enroll_user(course, "carlos", "instructor")
