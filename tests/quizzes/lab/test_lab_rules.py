"""Allowed networks, one browser at a time, and Safe Exam Browser."""

import hashlib
import plistlib
import re

import pytest
from django.test import Client
from django.urls import reverse

from quizzes.assignments.services.quizzes import update_quiz
from quizzes.attempts import urls as attempt_urls
from quizzes.attempts.queries.answers import get_saved_answers
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.lab import safe_exam_browser
from quizzes.models import Attempt, LabStatus, Quiz
from quizzes.uploads import urls as upload_urls
from tests import factories
from tests.attempt_helpers import post_autosave, submit_attempt_form
from tests.quizzes.uploads.support import make_project, upload_file

ROOM, HOME = "192.0.2.7", "198.51.100.9"
# From Moodle 5.1's quizaccess_seb, given the configuration of quiz 4242 under the secret key "fixed".
CONFIG_KEY = "ee8079791b761a1b04fa1f13ea14b926a8369dbcc0701186095d0f791e18caf6"
QUIZ_PAGE_HASH = "f92d5cb0d24b331fc16a943733b7e1ebc3995e929279ac788c470c2929e23bd4"
SEB_HEADER = "X-SafeExamBrowser-ConfigKeyHash"


def open_browser(enrollment, address=ROOM):
    client = Client(REMOTE_ADDR=address)
    client.force_login(enrollment.user)
    return client


def load_answers(attempt):
    return dict(get_saved_answers(Attempt.objects.get(pk=attempt.pk))[1])


def hash_url(path):
    return hashlib.sha256(f"http://testserver{path}{CONFIG_KEY}".encode()).hexdigest()


@pytest.fixture
def seb_quiz(settings, instructor):
    settings.SECRET_KEY = "fixed"
    return factories.make_quiz(instructor, id=4242, requires_seb=True)


def test_every_route_of_an_open_attempt_is_refused_outside_the_networks(instructor, student):
    quiz = make_project(instructor, allowed_networks="192.0.2.0/24")
    attempt = start_attempt(quiz, student)
    arguments = {"attempt_id": attempt.pk, "position": 1, "part": "code", "token": upload_file(attempt).token}
    # These show nothing of an open attempt and store nothing, or are for staff.
    unguarded = {"read_answer", "attempt_due", "attempt_marked", "working", "manage_attempt", "quiz_attempts"}
    client, statuses = open_browser(student, HOME), {}
    for pattern in attempt_urls.urlpatterns + upload_urls.urlpatterns:
        if pattern.name not in unguarded:
            kwargs = {name: (arguments | {"quiz_id": quiz.pk})[name] for name in pattern.pattern.converters}
            url = reverse(pattern.name, kwargs=kwargs)
            is_post = pattern.name in ("quiz", "retry_problem", "save_attempt", "transfer_file")
            response = (
                client.post(url, {"revision": 1, "changes": {}}, "application/json")
                if is_post
                else client.get(url)
            )
            statuses[pattern.name] = response.status_code
            assert "only on the exam room" in response.text, pattern.name

    assert {name for name, status in statuses.items() if status != 403} == {"save_attempt", "transfer_file"}
    assert open_browser(student, f"::ffff:{ROOM}").get(attempt.get_absolute_url()).status_code == 200


def test_refused_saves_are_kept_and_shown_to_staff_and_count_after_an_exemption(instructor, quiz, student):
    attempt, home, staff = start_attempt(quiz, student), open_browser(student, HOME), open_browser(instructor)
    update_quiz(instructor, quiz, allowed_networks=ROOM)

    for changes in {"1.slope": "0.61"}, {"1.slope": "0.61", "1.sse": "2.41"}:
        assert post_autosave(home, attempt, 0, changes, tab="a", edits=len(changes)).status_code == 423
    assert submit_attempt_form(home, attempt, "hand_in", {"1.intercept": "2.21"}).status_code == 403

    assert load_answers(attempt) == {} and attempt.saves.count() == 2 and Attempt.objects.get().is_open
    history = staff.get(reverse("attempt_history", args=[attempt.pk])).text
    assert all(text in history for text in ("Refused by the lab rules", "0.61", "2.41", "2.21"))
    monitor = staff.get(reverse("quiz_attempts", args=[quiz.pk])).text
    assert f"Outside the allowed networks · {HOME}" in monitor
    staff.post(reverse("set_lab_exemption", args=[quiz.pk, student.pk]))
    assert post_autosave(home, attempt, 0, changes, tab="a", edits=2).status_code == 200
    assert load_answers(attempt) == {"slope": "0.61", "sse": "2.41"}


@pytest.mark.parametrize(
    ("proxy_count", "peer", "header", "is_admitted"),
    [
        (0, HOME, ROOM, False),
        (0, ROOM, HOME, True),
        (1, "127.0.0.1", f"{ROOM}, {HOME}", False),  # the student sent the first entry
        (1, "127.0.0.1", f"{HOME}, {ROOM}", True),
    ],
)
def test_only_the_proxys_own_entry_of_the_forwarded_header_is_trusted(
    settings, instructor, student, proxy_count, peer, header, is_admitted
):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = proxy_count
    quiz = factories.make_quiz(instructor, allowed_networks="192.0.2.0/24")
    open_browser(student, peer).post(
        quiz.get_absolute_url(), headers={"X-Forwarded-For": header, "X-Real-IP": ROOM}
    )
    assert quiz.attempts.exists() == is_admitted


def test_attempt_stays_in_one_browser_until_staff_move_it(instructor, student):
    quiz = factories.make_quiz(instructor, one_browser=True)
    first, second, staff = open_browser(student), open_browser(student), open_browser(instructor)
    first.post(quiz.get_absolute_url(), follow=True)
    attempt, move_url = quiz.attempts.get(), reverse("move_student", args=[quiz.pk, student.pk])

    def list_admitted():
        return [client.get(attempt.get_absolute_url()).status_code == 200 for client in (first, second)]

    first.cookies.pop("sessionid")
    first.force_login(student.user)
    assert list_admitted() == [True, False]
    assert post_autosave(second, attempt, 0, {"1.slope": "9"}).status_code == 423
    assert post_autosave(first, attempt, 0, {"1.slope": "0.6"}).status_code == 200
    monitor = staff.get(reverse("quiz_attempts", args=[quiz.pk])).text
    form = {"browser": re.search(r'name="browser" value="(\w+)"', monitor)[1]}

    staff.post(move_url, form)
    assert list_admitted() == [False, True] and load_answers(attempt) == {"slope": "0.6"}
    assert "moved meanwhile" in staff.post(move_url, form, follow=True).text
    assert list_admitted() == [False, True] and LabStatus.objects.get().admitted_at

    for _ in range(2):  # back to the first machine
        staff.post(move_url)
    assert list_admitted() == [True, False]


def test_submitted_attempts_and_staff_previews_ignore_the_rules(instructor, quiz, student):
    attempt = factories.create_graded_attempt(quiz, student)
    update_quiz(instructor, quiz, allowed_networks=ROOM, requires_seb=True, one_browser=True)
    assert open_browser(student, HOME).get(attempt.get_absolute_url()).status_code == 200
    assert "Fit" in open_browser(instructor, HOME).post(quiz.get_absolute_url(), follow=True).text


def test_launch_link_serves_the_configuration_whose_key_moodle_computes(seb_quiz, student):
    page = open_browser(student).get(seb_quiz.get_absolute_url()).text
    path = re.search(r'href="seb://testserver(.*?)"', page)[1]

    response = Client().get(path)

    configuration = plistlib.loads(response.content)
    assert response["Content-Type"] == "application/seb"
    assert configuration["startURL"] == "http://testserver/quizzes/4242/"
    assert safe_exam_browser.compute_config_key(configuration) == CONFIG_KEY
    assert Client().get(path.replace("/lab/", "/lab/0")).status_code == 404


@pytest.mark.parametrize(
    ("key_hash", "is_admitted"),
    [
        (QUIZ_PAGE_HASH, True),
        (hash_url("/quizzes/4243/"), False),
        (CONFIG_KEY, False),
        ("é", False),
        ("", False),
    ],
)
def test_start_needs_the_config_key_hashed_with_the_requested_url(seb_quiz, student, key_hash, is_admitted):
    response = open_browser(student).post(seb_quiz.get_absolute_url(), headers={SEB_HEADER: key_hash})
    assert (response.status_code, seb_quiz.attempts.exists()) == (
        (302, True) if is_admitted else (403, False)
    )


def test_key_from_the_javascript_api_admits_only_its_session(seb_quiz, student):
    attempt, client = start_attempt(seb_quiz, student), open_browser(student)

    def verify_key(url, key):
        return client.post(reverse("verify_seb", args=[4242]), {"url": url, "key": key}).json()["is_valid"]

    assert not verify_key("http://testserver/", QUIZ_PAGE_HASH)
    assert not verify_key("http://other/", hashlib.sha256(f"http://other/{CONFIG_KEY}".encode()).hexdigest())
    assert client.get(attempt.get_absolute_url()).status_code == 403
    assert verify_key("http://testserver/quizzes/4242/#top", QUIZ_PAGE_HASH)
    assert post_autosave(client, attempt, 0, {"1.slope": "0.6"}).status_code == 200
    assert open_browser(student).get(attempt.get_absolute_url()).status_code == 403


def test_networks_are_normalized_and_a_mistyped_one_is_named(instructor, quiz):
    client, url = open_browser(instructor), reverse("quiz_lab", args=[quiz.pk])
    refused = client.post(url, {"allowed_networks": "192.0.2.0/24, 10.1.*"}).text
    assert "“10.1.*” is not an address" in refused and "192.0.2.0/24, 10.1.*</textarea>" in refused

    client.post(url, {"allowed_networks": " 192.0.2.7/24;2001:DB8::/32\r\n\r\n192.0.2.0/24 10.0.0.1"})

    assert Quiz.objects.get().allowed_networks.split() == ["192.0.2.0/24", "2001:db8::/32", "10.0.0.1/32"]
