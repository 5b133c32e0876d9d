import pytest
from django.urls import reverse

from quizzes.enrollments.services.registration import build_link_path
from quizzes.models import Enrollment, Role, User
from tests import factories

EMAIL = "ines@x.edu"
NEW_ACCOUNT = {"first_name": "Mal", "username": "mal", "password": factories.PASSWORD}


def save_email(client, email):
    return client.post(reverse("account"), {"first_name": "Sam", "email": email})


@pytest.mark.parametrize(
    "email_source", ["email", "proven_email", "username", "enrollment", "invited assistant"]
)
def test_profile_rejects_another_users_email(client_for, instructor, student, email_source):
    if email_source == "enrollment":
        Enrollment.objects.filter(pk=instructor.pk).update(email=EMAIL)
    elif email_source == "invited assistant":
        Enrollment.objects.create(course=student.course, role=Role.ASSISTANT, email=EMAIL)
    else:
        User.objects.filter(pk=instructor.user_id).update(**{email_source: EMAIL})

    response = save_email(client_for(student), EMAIL.upper())

    assert "belongs to another account" in response.text
    assert User.objects.get(pk=student.user_id).email == ""


def test_profile_accepts_users_roster_email(client_for, student):
    Enrollment.objects.filter(pk=student.pk).update(email="sam@x.edu")

    save_email(client_for(student), "Sam@x.edu")

    assert User.objects.get(pk=student.user_id).email == "sam@x.edu"


def test_profile_with_already_shared_email_is_saved(client_for, student, classmate):
    User.objects.update(email=EMAIL)

    save_email(client_for(student), EMAIL)

    assert User.objects.get(pk=student.user_id).first_name == "Sam"


@pytest.mark.parametrize(("field", "error"), [("email", "another account"), ("username", "is taken")])
def test_new_account_rejects_another_users_email(client, course, field, error):
    owner = factories.make_user(email=EMAIL)

    response = client.post("/join/", NEW_ACCOUNT | {"code": course.join_code, field: EMAIL})

    assert error in response.text
    assert User.objects.get() == owner


def test_personal_link_does_not_copy_another_users_email(client, course):
    factories.make_user(email=EMAIL)
    enrollment = Enrollment.objects.create(course=course, email=EMAIL)

    client.post(build_link_path(enrollment), NEW_ACCOUNT | {"email": EMAIL})

    enrollment.refresh_from_db()
    assert (enrollment.user.username, enrollment.user.email) == ("mal", "")
