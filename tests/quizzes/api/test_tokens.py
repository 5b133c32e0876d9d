import re
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from quizzes.accounts.queries.personal_data import export_person, find_person
from quizzes.accounts.services import tokens
from quizzes.accounts.services.erasure import erase_person
from quizzes.models import Token, User
from tests.quizzes.api.support import TokenApiClient


def get_courses(client, secret):
    return client.get("/api/v1/courses/", headers={"Authorization": f"Bearer {secret}"})


def test_token_command_prints_only_valid_token(client, instructor, capsys):
    call_command("token", "Ines")
    printed = capsys.readouterr()
    assert re.fullmatch("[0-9a-f]{64}\n", printed.out) and not printed.err
    assert get_courses(client, printed.out.strip()).json()["results"][0]["id"] == instructor.course_id
    assert printed.out.strip() not in str(Token.objects.values())


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["nobody"], "No account has the username"), (["ines", "--days=0"], "--days")]
)
def test_token_command_with_invalid_arguments_names_cause(instructor, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("token", *arguments)


def test_token_page_shows_secret_once_and_revokes_token(client_for, student):
    client, page = client_for(student), reverse("tokens")
    response = client.post(page, {"name": "Report", "days": 7, "read_only": "on"})
    secret, token = response.context["secret"], Token.objects.get()
    assert secret in response.text and secret not in client.get(page).text
    assert token.read_only and abs(token.expiry - timezone.now() - timedelta(7)) < timedelta(minutes=1)
    assert "Not used yet" in client.get(page).text
    assert get_courses(client, secret).status_code == 200
    assert "Last used" in client.get(page).text
    client.post(reverse("revoke_token", args=[token.pk]))
    assert "revoked" in get_courses(client, secret).json()["detail"]


def test_token_creation_above_limit_is_rejected(client_for, student, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_TOKENS", 1)
    TokenApiClient(student)
    page = client_for(student).post(reverse("tokens"), {"name": "One more"})
    assert "Revoke one" in page.text and 'value="One more"' in page.text
    assert Token.objects.count() == 1


def test_expired_token_and_deactivated_account_return_401(instructor, student):
    expired, deactivated = TokenApiClient(instructor, days=1), TokenApiClient(student)
    Token.objects.filter(user=instructor.user).update(expiry=timezone.now())
    User.objects.filter(pk=student.user_id).update(is_active=False)
    assert "expired" in expired.get("courses/", 401)["detail"]
    assert "deactivated" in deactivated.get("courses/", 401)["detail"]


def test_read_only_token_cannot_write(course, instructor):
    api_client, path = TokenApiClient(instructor, read_only=True), f"courses/{course.pk}/"
    assert api_client.send_json("patch", path, 403, title="New")["detail"] == "This token is read-only."
    assert api_client.get(path)["title"] == course.title


@pytest.mark.parametrize(
    "header", [None, "Bearer", "Bearer a b", "Bearer \xff", f"Bearer {'0' * 64}", "Token x"]
)
def test_session_without_valid_token_returns_401(client_for, instructor, header):
    response = client_for(instructor).get("/api/v1/courses/", headers={"Authorization": header or ""})
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    assert "token" in response.json()["detail"].lower()


def test_personal_export_includes_tokens_without_hashes(student):
    api_client = TokenApiClient(student, name="My report")
    [row] = export_person(find_person("sam"))["quizzes.Token"]
    assert row["name"] == "My report" and not {"digest", "token_key"} & set(row)
    erase_person(find_person("sam"))
    assert not Token.objects.exists()
    api_client.get("courses/", 401)
