import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from quizzes.assignments.services import quizzes
from quizzes.models import IdempotencyRecord, Quiz, Token, User
from quizzes.operations.services import idempotency
from quizzes.operations.services.maintenance import delete_expired_rows

KEY = {"idempotency_key": "first"}
NEW_QUIZ = KEY | {"title": "New", "kind": "exam"}


@pytest.fixture
def new_quiz_url(course):
    return reverse("new_quiz", args=[course.pk])


@pytest.mark.django_db(transaction=True)
def test_concurrent_duplicates_execute_once(client_for, instructor, new_quiz_url, monkeypatch):
    cookies, create_quiz = client_for(instructor).cookies, quizzes.create_quiz

    def create_quiz_slowly(*args, **kwargs):
        time.sleep(0.2)
        return create_quiz(*args, **kwargs)

    def post_form(_):
        client = Client()
        client.cookies.update(cookies)
        try:
            return client.post(new_quiz_url, NEW_QUIZ).url
        finally:
            connection.close()

    monkeypatch.setattr(quizzes, "create_quiz", create_quiz_slowly)
    with ThreadPoolExecutor(4) as pool:
        urls = set(pool.map(post_form, range(4)))
    assert urls == {reverse("add_problems", args=[Quiz.objects.get().pk])}


@pytest.mark.parametrize("change", [{"title": "Other"}, {"idempotency_key": "second"}])
def test_submission_with_other_values_or_key_executes_again(client_for, instructor, new_quiz_url, change):
    client = client_for(instructor)
    client.post(new_quiz_url, NEW_QUIZ)
    client.post(new_quiz_url, NEW_QUIZ | change)
    assert Quiz.objects.count() == 2


def test_submission_with_other_file_executes_again(client_for, instructor):
    client, url = client_for(instructor), reverse("import_roster", args=[instructor.course_id])
    for email in ("ada@example.edu", "bob@example.edu"):
        upload = SimpleUploadedFile("list.csv", f"Email\n{email}\n".encode())
        assert email in client.post(url, KEY | {"file": upload}).text


def test_repeated_delete_shows_the_first_message(client_for, instructor, quiz):
    client, url = client_for(instructor), reverse("delete_quiz", args=[quiz.pk])
    client.post(url, KEY)
    del client.cookies["messages"]  # the browser discards the response to the first click
    assert f"Deleted “{quiz.title}”" in client.post(url, KEY, follow=True).text


@pytest.mark.parametrize("received_first_response", [False, True])
def test_repeated_sign_up_signs_in_to_one_account(course, received_first_response):
    client = Client()
    data = KEY | {
        "code": course.join_code,
        "first_name": "Ada",
        "username": "ada",
        "password": "owl lamp tree",
    }
    first_cookie = client.post(reverse("join"), data).cookies["sessionid"]
    if not received_first_response:
        client.cookies.clear()
    assert client.post(reverse("join"), data).cookies["sessionid"].output() == first_cookie.output()
    assert client.get(course.get_absolute_url()).status_code == 200
    assert User.objects.count() == 1


def test_token_is_encrypted_and_replayed_only_to_its_session(client_for, instructor, student):
    client, data = client_for(instructor), KEY | {"name": "Report"}
    page = client.post(reverse("tokens"), data).text
    secret = re.search(rf"{Token.objects.get().token_key}\w+", page)[0]
    stored = bytes(IdempotencyRecord.objects.get().encrypted_response)
    assert stored.startswith(b"\x80") and secret.encode() not in stored  # 0x80 is Fernet's version
    assert secret in client.post(reverse("tokens"), data).text

    client.logout()
    assert client.post(reverse("tokens"), data).status_code == 403
    assert client_for(student).post(reverse("tokens"), data).status_code == 403
    assert Token.objects.count() == 1


def test_submission_can_be_retried_after_signing_in(client, client_for, instructor, new_quiz_url):
    assert client.post(new_quiz_url, NEW_QUIZ).url.startswith(reverse("account_login"))
    client_for(instructor).post(new_quiz_url, NEW_QUIZ)
    assert Quiz.objects.count() == 1


def test_submission_can_be_retried_after_a_server_error(client_for, instructor, new_quiz_url, monkeypatch):
    client = client_for(instructor)
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(quizzes, "create_quiz", None)
        client.post(new_quiz_url, NEW_QUIZ)
    client.post(new_quiz_url, NEW_QUIZ)
    assert Quiz.objects.count() == 1


def test_unfinished_submission_is_not_repeated(client_for, instructor, new_quiz_url, monkeypatch):
    client = client_for(instructor)
    client.post(new_quiz_url, NEW_QUIZ)
    IdempotencyRecord.objects.update(encrypted_response=None)  # as if its process had been killed
    monkeypatch.setattr(idempotency, "WAIT_TIMEOUT_SECONDS", 0.1)
    response = client.post(new_quiz_url, NEW_QUIZ)
    assert response.status_code == 409 and "already sent" in response.text
    assert Quiz.objects.count() == 1


def test_only_expired_records_are_deleted(client_for, instructor, new_quiz_url):
    client_for(instructor).post(new_quiz_url, NEW_QUIZ)
    delete_expired_rows()
    assert IdempotencyRecord.objects.update(expires_at=timezone.now() - timedelta(seconds=1)) == 1
    delete_expired_rows()
    assert not IdempotencyRecord.objects.exists()
