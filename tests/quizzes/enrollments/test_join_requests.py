import re

import pytest
from django.test import Client
from django.urls import reverse

from quizzes.accounts.services.tokens import create_token
from quizzes.enrollments.services.registration import build_link_path, join_course
from quizzes.models import Enrollment, JoinRequest, LtiLink, LtiPlatform
from tests import factories


@pytest.fixture
def roster_enrollment(course):
    return Enrollment.objects.create(course=course, given_name="Zoë", family_name="Šimek", student_id="007")


@pytest.fixture
def review_url(course):
    return reverse("join_requests", args=[course.pk])


def submit_join_request(course, first_name="Zoe", last_name="Simek", student_id="7"):
    """Return the applicant's client and request."""
    client, user = Client(), factories.make_user(first_name=first_name, last_name=last_name)
    client.force_login(user)
    client.post("/join/", {"code": course.join_code, "student_id": student_id})
    return client, user.join_requests.get()


def list_preselected_decisions(html):
    return re.findall(r'<option value="([^"]+)" selected', html)


def test_applicant_has_no_access_until_approved(
    client_for, instructor, course, quiz, roster_enrollment, review_url
):
    applicant, request = submit_join_request(course)
    headers = {"Authorization": f"Bearer {create_token(request.user)}"}
    assert "Waiting for approval" in applicant.get("/").text
    assert applicant.get(course.get_absolute_url()).status_code == 404
    assert applicant.post(quiz.get_absolute_url()).status_code == 404
    assert course.title not in Client().get("/api/v1/courses/", headers=headers).text
    staff = client_for(instructor)
    for url in (course.get_absolute_url(), reverse("people", args=[course.pk])):
        assert "1 person is waiting" in staff.get(url).text

    staff.post(review_url, {"decision": list_preselected_decisions(staff.get(review_url).text)})

    assert course.enrollments.get(role="student", user=request.user) == roster_enrollment
    assert quiz.title in applicant.get(course.get_absolute_url()).text
    assert not JoinRequest.objects.exists()


def test_lms_link_counts_as_roster(course):
    LtiLink.objects.create(course=course, platform=LtiPlatform.objects.create(), context_id="1")

    assert join_course(course, factories.make_user()) is None


def test_self_declared_students_do_not_count_as_roster(instructor, course):
    assert all(join_course(course, factories.make_user()) for _ in range(2))


def test_declined_applicant_has_no_access_until_approved(
    client_for, instructor, course, roster_enrollment, review_url
):
    applicant, request = submit_join_request(course, "Mal", "Lory", "")
    staff = client_for(instructor)
    assert "Not on the class list" in staff.get(review_url).text

    staff.post(review_url, {"decision": f"{request.pk} decline"})

    assert "was declined" in applicant.post("/join/", {"code": course.join_code}).text
    assert "is waiting" not in staff.get(course.get_absolute_url()).text
    assert applicant.get(course.get_absolute_url()).status_code == 404
    staff.post(review_url, {"decision": f"{request.pk} approve"})
    assert course.enrollments.get(user=request.user).self_declared


def test_competing_requests_are_not_preselected_and_only_one_is_approved(
    client_for, instructor, course, roster_enrollment, review_url
):
    requests = [submit_join_request(course)[1] for _ in range(2)]
    staff = client_for(instructor)
    assert list_preselected_decisions(staff.get(review_url).text) == []

    decisions = [f"{request.pk} approve {roster_enrollment.pk}" for request in requests]
    page = staff.post(review_url, {"decision": decisions}, follow=True).text

    assert "Approved 1" in page and "Skipped 1" in page and "May be a second account" in page
    assert course.enrollments.get(role="student").user == requests[0].user
    assert JoinRequest.objects.get() == requests[1]


def test_personal_link_clears_pending_request(client_for, instructor, course, roster_enrollment, review_url):
    applicant, _ = submit_join_request(course)

    applicant.post(build_link_path(roster_enrollment))

    assert "Waiting for approval" not in applicant.get("/").text
    assert "Nobody is waiting" in client_for(instructor).get(review_url).text


def test_decisions_for_another_course_are_ignored(
    client_for, instructor, course, roster_enrollment, review_url
):
    other_listed = Enrollment.objects.create(course=factories.make_course(), student_id="1")
    course_request, other_request = (
        submit_join_request(course)[1],
        submit_join_request(other_listed.course)[1],
    )
    decisions = [f"{other_request.pk} approve", f"{course_request.pk} approve {other_listed.pk}", "x"]

    client_for(instructor).post(review_url, {"decision": decisions})

    assert JoinRequest.objects.count() == 2
    assert not Enrollment.objects.filter(role="student", user__isnull=False).exists()
