import time
from datetime import timedelta

import jwt
import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from django.test import Client
from django.urls import reverse

from quizzes.lti import launches
from quizzes.models import Enrollment, LtiLaunch, LtiPlatform, User
from tests.quizzes.lti.lms import CLAIM, CLIENT_ID, MEMBERSHIP, SPEC
from tests.quizzes.lti.support import get_key_pair, get_login_response, run_launch

INVALID_CLAIM_CASES = [
    ({"aud": "another", "azp": None}, "another client ID"),
    ({"aud": [CLIENT_ID, "another"]}, "another client ID"),
    ({"azp": "another"}, "another client ID"),
    ({"iss": "https://canvas.beta.instructure.com"}, "another issuer"),
    ({"exp": 1_000}, "has expired"),
    ({"exp": None}, "when it was made"),
    ({"iat": int(time.time()) + 10**6}, "in the future"),
    ({"sub": None}, "who you are"),
    ({"sub": "x" * 256}, "“sub” cannot be used"),
    ({"nonce": "another"}, "another request"),
    ({f"{CLAIM}deployment_id": "8:def"}, "deployment ID 8:def is not registered"),
    ({f"{CLAIM}deployment_id": "7"}, "deployment ID 7 is not registered"),
    ({f"{CLAIM}version": "1.1"}, "“version” cannot be used"),
    ({f"{CLAIM}message_type": "LtiSubmissionReviewRequest"}, "“message_type” cannot be used"),
    ({f"{CLAIM}resource_link": None}, "which link"),
    ({f"{CLAIM}context": None}, "inside a course"),
    ({f"{CLAIM}roles": []}, "open to the students"),
    ({f"{CLAIM}roles": [f"{MEMBERSHIP}#Mentor"]}, "open to the students"),
    (
        {f"{CLAIM}roles": ["http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"]},
        "open to the",
    ),
    ({f"{SPEC}lti-ags/claim/endpoint": {"lineitem": "http://lms.invalid/1"}}, "must start with https://"),
]


def assert_rejected(page, cause):
    assert page.status_code in (400, 403) and cause in page.text
    assert "_auth_user_id" not in page.client.session
    assert User.objects.count() == Enrollment.objects.count() == 1


def test_invalid_claims_are_rejected_with_cause(lms, link):
    ada = lms.enroll_user("Ada King")
    for changes, cause in INVALID_CLAIM_CASES:
        assert_rejected(run_launch(lms, ada, changes=changes), cause)
    assert not LtiLaunch.objects.exists()
    assert run_launch(lms, ada).wsgi_request.user.first_name == "Ada"


def test_token_without_platform_signature_is_rejected(lms, link, client):
    ada, other_key = (
        lms.enroll_user("Ada King"),
        load_pem_private_key(get_key_pair()["private_pem"].encode(), None),
    )
    assert_rejected(run_launch(lms, ada, key=other_key), "not signed with")
    login_response = get_login_response(lms, client, ada)
    claims = jwt.decode(login_response["id_token"], options={"verify_signature": False})
    for token in [
        jwt.encode(claims, None, "none", {"kid": "lms"}),
        jwt.encode(claims, jwt.Key.load("s" * 32, "HS256"), headers={"kid": "lms"}),
        "not a token",
    ]:
        assert_rejected(client.post("/lti/launch/", login_response | {"id_token": token}), "not signed with")


def test_replayed_launch_is_rejected(lms, link, client):
    login_response = get_login_response(lms, client, lms.enroll_user("Ada King"))
    cookie, completion_url = client.cookies["lti"].value, client.post("/lti/launch/", login_response).url
    assert client.get(completion_url).url == link.course.get_absolute_url()
    replay_client = Client()
    replay_client.cookies["lti"] = cookie
    assert "already been used" in replay_client.post("/lti/launch/", login_response, follow=True).text
    assert "already been used" in replay_client.get(completion_url).text
    assert "_auth_user_id" not in replay_client.session


def test_launch_from_another_browser_is_rejected(lms, link, client):
    login_response = get_login_response(lms, Client(), lms.enroll_user("Ada King"))
    assert_rejected(client.post("/lti/launch/", login_response, follow=True), "another browser")


def test_invalid_or_expired_state_is_rejected(lms, link, client, monkeypatch):
    login_response = get_login_response(lms, client, lms.enroll_user("Ada King"))
    assert_rejected(client.post("/lti/launch/", login_response | {"state": "1.x~y~z"}), "not started here")
    assert_rejected(
        client.post("/lti/launch/", {"state": login_response["state"], "error": "x"}), "did not confirm"
    )
    monkeypatch.setattr(launches, "HANDSHAKE_TIMEOUT", timedelta(seconds=-1))
    assert_rejected(client.post("/lti/launch/", login_response), "took too long")


@pytest.mark.parametrize("method", ["get", "post"])
def test_login_finds_platform_by_issuer_and_client_id(lms, link, client, method):
    LtiPlatform.objects.create(
        **lms.get_registration() | {"client_id": "2", "login_url": f"{lms.url}/other?a=b"}
    )
    login_parameters, send = lms.build_login_request("Ines-Id") | {"own_window": "1"}, getattr(client, method)
    assert send("/lti/login/", login_parameters).url.startswith(f"{lms.url}/authorize?")
    assert send("/lti/login/", login_parameters | {"client_id": "2"}).url.startswith(f"{lms.url}/other?a=b&")
    for changes in [{"client_id": "3"}, {"client_id": ""}, {"iss": "https://lms.invalid"}]:
        assert_rejected(send("/lti/login/", login_parameters | changes), "not registered")
    LtiPlatform.objects.update(enabled=False)
    assert_rejected(send("/lti/login/", login_parameters), "switched off")


def test_launch_error_log_names_cause_and_omits_token(lms, link, client, caplog):
    login_response = get_login_response(lms, client, lms.enroll_user("Ada King"), changes={"exp": 1})
    client.post("/lti/launch/", login_response)
    assert "has expired" in caplog.text
    assert not any(
        part in caplog.text
        for part in [*login_response["id_token"].split("."), login_response["state"], "Ada"]
    )


def test_only_sessionless_views_allow_framing(lms, link, client_for, instructor):
    client = client_for(instructor)
    for name in ("lti_login", "lti_launch", "lti_pick"):
        page = client.post(reverse(name))
        assert "X-Frame-Options" not in page and "frame-ancestors *" in page["Content-Security-Policy"]
        assert "default-src 'self'" in page["Content-Security-Policy"] and "Ines" not in page.text
    for path in (reverse("lti_enter", args=["x"]), link.get_absolute_url()):
        assert "frame-ancestors 'none'" in client.get(path)["Content-Security-Policy"]
