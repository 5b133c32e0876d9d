import csv
import io
import re
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from quizzes.accounts.services import invitations
from quizzes.enrollments.services import members, registration
from quizzes.models import Course, Enrollment, Invitation, Role, User
from tests import factories

ADA = {"first_name": "Ada", "last_name": "King", "username": "ada", "password": factories.PASSWORD}


@pytest.fixture
def roster_enrollment(course):
    return Enrollment.objects.create(course=course, given_name="=Ada", email="ada@x.edu")


def test_join_code_creates_account_and_enrollment(client, course):
    submitted_input = f" {course.join_code[:4]}-{course.join_code[4:]} ".lower()
    assert course.title in client.get("/join/", {"code": submitted_input}).text
    response = client.post("/join/", ADA | {"code": submitted_input, "student_id": "007"})
    enrollment = course.enrollments.get()
    assert response.url == course.get_absolute_url()
    assert (enrollment.user.username, enrollment.role, enrollment.student_id, enrollment.user.teaches) == (
        "ada",
        "student",
        "007",
        False,
    )
    assert client.get(reverse("account")).status_code == 200


@pytest.mark.parametrize(
    ("course_fields", "submitted_input", "cause"),
    [
        ({}, {"code": "WRONG234"}, "No course has this code"),
        ({"archived": True}, {}, "No course has this code"),
        ({"open_to_join": False}, {}, "not taking new students"),
        ({}, {"password": "password123"}, "too common"),
        ({}, {"username": "SAM"}, "username is taken"),
    ],
)
def test_rejected_join_creates_no_account(course_fields, submitted_input, cause, client, course, student):
    Course.objects.update(**course_fields)
    assert cause in client.post("/join/", ADA | {"code": course.join_code} | submitted_input).text
    assert list(User.objects.all()) == [student.user]


def test_signup_url_returns_404(client, db):
    assert client.post("/accounts/signup/", ADA).status_code == 404


def test_join_rejects_dropped_student(client_for, instructor, student, course):
    members.drop_enrollment(instructor, student)
    assert "You were dropped" in client_for(student).post("/join/", {"code": course.join_code}).text


def test_join_code_rate_limit_blocks_only_failing_browser(client, course):
    client.get(reverse("account_login"))
    for _ in range(10):
        client.get("/join/", {"code": "WRONG234"})
    assert "Too many tries" in client.get("/join/", {"code": course.join_code}).text
    assert course.title in Client().get("/join/", {"code": course.join_code}).text


def test_downloaded_link_is_single_use(client_for, instructor, student, roster_enrollment, course):
    download = client_for(instructor).get(reverse("download_links", args=[course.pk]))
    [row] = csv.DictReader(io.StringIO(download.getvalue().decode("utf-8-sig")))
    assert row["Given name"] == "'=Ada"
    assert Client().get(row["Link"]).status_code == 200  # as a mail scanner would, without consuming it
    Client().post(row["Link"], ADA)
    assert Client().post(row["Link"], ADA | {"username": "late"}).status_code == 404
    roster_enrollment.refresh_from_db()
    assert roster_enrollment.user.username == "ada"


def test_emailed_link_opens_registration(client_for, instructor, roster_enrollment, course, mailoutbox):
    client_for(instructor).post(reverse("email_links", args=[course.pk]))
    factories.run_jobs()
    [message] = mailoutbox
    assert message.to == ["ada@x.edu"]
    assert "=Ada" in Client().get(re.search(r"http\S+", message.body)[0]).text


@pytest.mark.parametrize(
    "change",
    [
        members.renew_link,
        members.drop_enrollment,
        lambda enrollment, ada: members.update_enrollment(enrollment, ada, role=Role.INSTRUCTOR),
    ],
)
def test_link_is_invalidated_when_enrollment_changes(change, client, instructor, roster_enrollment):
    link = registration.build_link_path(roster_enrollment)
    change(instructor, roster_enrollment)
    assert client.get(link).status_code == 404


def test_expired_link_returns_404(client, roster_enrollment, monkeypatch):
    monkeypatch.setattr(registration, "LINK_LIFETIME", timedelta(seconds=-1))
    assert client.get(registration.build_link_path(roster_enrollment)).status_code == 404


def test_unverified_email_claims_no_enrollment_in_another_course(roster_enrollment):
    other_enrollment = Enrollment.objects.create(
        course=factories.make_course(), email=roster_enrollment.email, username="ada"
    )
    other_client = Client()
    other_client.post(
        registration.build_link_path(roster_enrollment), ADA | {"email": roster_enrollment.email}
    )
    other_client.post("/join/", {"code": other_enrollment.course.join_code})
    other_enrollment.refresh_from_db()
    assert other_enrollment.user is None
    Client().post(
        registration.build_link_path(other_enrollment),
        ADA | {"username": "real-ada", "email": roster_enrollment.email},
    )
    other_enrollment.refresh_from_db()
    assert other_enrollment.user.username == "real-ada"


def test_first_administrator_link_invalidates_all_such_links_on_use(client, db):
    earlier_link, link = invitations.invite_first_administrator(), invitations.invite_first_administrator()
    client.post(link, ADA)
    assert User.objects.get().is_superuser
    assert [Client().get(path).status_code for path in (earlier_link, link)] == [404, 404]
    assert invitations.invite_first_administrator() is None


def test_first_administrator_link_is_invalid_once_administrator_exists(client, db):
    link = invitations.invite_first_administrator()
    factories.make_user(is_superuser=True)
    assert client.get(link).status_code == 404


def test_teacher_invitation_is_single_use_and_expires(client, student):
    client.force_login(factories.make_user(is_superuser=True))
    link, expiring_link = (
        client.post(reverse("admin_users"), {"note": "Sam"}).context["link_url"] for _ in range(2)
    )
    client.force_login(student.user)
    client.post(link)
    student.user.refresh_from_db()
    assert (student.user.can_teach, student.user.is_superuser) == (True, False)
    assert Client().get(link).status_code == 404
    Invitation.objects.update(expires_at=timezone.now())
    assert Client().get(expiring_link).status_code == 404
