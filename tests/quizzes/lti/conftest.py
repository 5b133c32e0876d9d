from datetime import timedelta

import pytest
from django.utils import timezone
from pylti1p3.registration import Registration

from quizzes.models import LtiColumn, LtiIdentity, LtiLink, LtiPlatform
from tests.quizzes.lti.lms import DEPLOYMENT, INSTRUCTOR, MockLms
from tests.quizzes.lti.support import add_quiz_link, get_key_pair, install_key, run_launch, run_passback_cycle


@pytest.fixture
def dialect():
    return "canvas"


@pytest.fixture
def lms(db, dialect):
    install_key()
    server = MockLms(
        dialect, "http://testserver", lambda: {"keys": [Registration.get_jwk(get_key_pair()["public_pem"])]}
    )
    server.platform = LtiPlatform.objects.create(**server.get_registration())
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def link(lms, instructor):
    """An LMS link to the course, whose instructor has the subject Ines-Id."""
    subject = lms.enroll_user("Ines Tester", INSTRUCTOR)
    LtiIdentity.objects.create(platform=lms.platform, subject=subject, user=instructor.user)
    return LtiLink.objects.create(
        platform=lms.platform,
        deployment_id=DEPLOYMENT,
        context_id=lms.context,
        course=instructor.course,
        members_url=f"{lms.url}/members",
    )


@pytest.fixture
def advance_clock(monkeypatch):
    """Return a function that advances the clock by `seconds` and runs one passback cycle."""
    real_now, offsets = timezone.now, []
    monkeypatch.setattr(timezone, "now", lambda: real_now() + timedelta(seconds=sum(offsets)))

    def add_seconds(seconds=2):
        offsets.append(seconds)
        run_passback_cycle()

    return add_seconds


@pytest.fixture
def ada(lms, link, quiz):
    return run_launch(
        lms, lms.enroll_user("Ada King"), add_quiz_link(lms, quiz)
    ).wsgi_request.user.enrollments.get()


@pytest.fixture
def bo(lms, ada):
    return run_launch(lms, lms.enroll_user("Bo Peep"), 0).wsgi_request.user.enrollments.get()


@pytest.fixture
def get_states(client_for, instructor):
    def fetch_states(actor=instructor):
        page = client_for(actor).get(LtiColumn.objects.get().get_absolute_url())
        return {student.given_name: row.state.label for student, row in page.context["rows"]}

    return fetch_states
