from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.test import Client
from django.urls import reverse

from quizzes.lti import registration
from quizzes.models import LtiPlatform, User
from tests.factories import make_user
from tests.quizzes.lti.lms import INSTRUCTOR, SCOPES, TOOL_CONFIGURATION
from tests.quizzes.lti.support import run_launch


@pytest.fixture
def registration_url(lms, client):
    lms.platform.delete()
    client.force_login(make_user(is_superuser=True))
    return client.get(reverse("lti_platforms")).context["registration_url"]


def build_request_url(lms, registration_url, **changes):
    query = {
        "openid_configuration": f"{lms.url}/openid-configuration",
        "registration_token": "Registration-1",
    }
    return f"{registration_url}?{urlencode(query | changes)}"


@pytest.mark.parametrize(
    ("dialect", "custom_parameter", "next_step"),
    [("moodle", "group_ids", "Show in activity chooser"), ("canvas", "section_names", "switch the key on")],
)
def test_registration_url_registers_one_platform(lms, registration_url, dialect, custom_parameter, next_step):
    url = build_request_url(lms, registration_url)
    assert Client().get(url).status_code == 200 and lms.registrations == []
    assert next_step in Client().post(url).text
    assert LtiPlatform.objects.get().name == dialect.title() and lms.scopes == set(SCOPES.values())
    assert custom_parameter in lms.registrations[0][TOOL_CONFIGURATION]["custom_parameters"]
    assert "Welcome, Ines" in run_launch(lms, lms.enroll_user("Ines Tester", INSTRUCTOR)).text
    assert "already been used" in Client().post(url).text and len(lms.registrations) == 1


@pytest.mark.parametrize("dialect", ["moodle"])
def test_updated_registration_does_not_enable_or_change_the_platform(lms, registration_url):
    LtiPlatform.objects.create(**lms.get_registration() | {"name": "Campus", "enabled": False})
    assert "switched off" in Client().post(build_request_url(lms, registration_url)).text
    assert list(LtiPlatform.objects.values_list("name", "enabled")) == [("Campus", False)]


@pytest.mark.parametrize(
    ("query", "configuration", "cause"),
    [
        ({"registration_token": "stale"}, {}, "it answered 401"),
        ({"registration_token": "a\nb"}, {}, "token cannot be used"),
        ({"openid_configuration": "lms/configuration"}, {}, "does not start with https://"),
        ({}, {"issuer": "https://lms.invalid"}, "another site"),
        ({}, {"jwks_uri": None}, "does not follow the LTI specification"),
    ],
)
def test_failed_registration_names_the_cause(lms, registration_url, query, configuration, cause):
    lms.configuration_changes = configuration
    assert cause in Client().post(build_request_url(lms, registration_url, **query)).text
    assert not LtiPlatform.objects.exists() and lms.registrations == []


def test_registration_url_needs_a_current_administrator(lms, registration_url, monkeypatch):
    url = build_request_url(lms, registration_url)
    assert "Paste this address" in Client().get(registration_url).text
    assert "incomplete or has expired" in Client().post(url.replace("/?", "x/?")).text
    with monkeypatch.context() as patch:
        patch.setattr(registration, "URL_LIFETIME", timedelta(seconds=-1))
        assert "has expired" in Client().post(url).text
    User.objects.update(is_superuser=False)
    assert "has expired" in Client().post(url).text and lms.registrations == []
