from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse

from quizzes.courses import services as course_services
from quizzes.enrollments.queries.matches import list_suggested_matches
from quizzes.enrollments.services import members, registration
from quizzes.models import Course, Enrollment, LtiIdentity, LtiLink, Role, User
from tests.factories import (
    CORRECT_ANSWERS,
    create_graded_attempt,
    enroll_user,
    make_quiz,
    make_user,
    run_jobs,
)
from tests.quizzes.lti.lms import ASSISTANT, INSTRUCTOR, LEARNER
from tests.quizzes.lti.support import add_quiz_link, get_path, run_launch, submit_choice

NEW_COURSE_FIELDS = {
    "title": "Regression",
    "time_zone": "UTC",
    "notation": "sse",
    "mse_divisor": "n",
    "number_format": "auto",
    "software": "r",
}


def list_students(course):
    return course.enrollments.filter(role=Role.STUDENT)


def create_signed_in_client(user):
    client = Client()
    client.force_login(user)
    return client


def test_first_instructor_launch_creates_course(lms):
    ada, grace = lms.enroll_user("Ada King"), lms.enroll_user("Grace Hopper", INSTRUCTOR)
    assert "not ready yet" in run_launch(lms, ada).text and not User.objects.exists()
    page = submit_choice(run_launch(lms, grace), account="new")
    assert 'value="Regression &lt;b&gt;301&lt;/b&gt;"' in page.text
    assert "required" in submit_choice(page, course="new", **NEW_COURSE_FIELDS | {"title": ""}).text
    page = submit_choice(page, course="new", **NEW_COURSE_FIELDS)
    run_jobs()
    course = Course.objects.get()
    assert get_path(page) == course.get_absolute_url() and page.wsgi_request.user.can_teach
    assert not course.open_to_join
    assert [(str(enrollment), enrollment.role) for enrollment in course.enrollments.order_by("pk")] == [
        ("Grace Hopper", Role.INSTRUCTOR),
        ("Ada King", Role.STUDENT),
    ]


def test_connect_course_rejects_another_instructors_course(lms, instructor):
    other_enrollment = course_services.create_course(make_user(), title="Somebody else's")
    page = run_launch(
        lms, lms.enroll_user("Ines Tester", INSTRUCTOR), client=create_signed_in_client(instructor.user)
    )
    page = submit_choice(page, account="mine")
    submit_choice(page, course="existing", enrollment=other_enrollment.pk)
    assert not LtiLink.objects.exists()
    submit_choice(page, course="existing", enrollment=instructor.pk)
    assert LtiLink.objects.get().course == instructor.course and instructor.course.enrollments.count() == 1


@pytest.mark.parametrize(
    ("roles", "role"),
    [
        ([LEARNER, "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"], Role.STUDENT),
        (["Learner"], Role.STUDENT),
        ([INSTRUCTOR, ASSISTANT], Role.ASSISTANT),
        (["Instructor"], Role.INSTRUCTOR),
    ],
)
def test_launch_opens_linked_quiz_with_mapped_role(lms, link, quiz, roles, role):
    ada, assignment = lms.enroll_user("Ada King", *roles), add_quiz_link(lms, quiz)
    first = run_launch(lms, ada, assignment)
    if role != Role.STUDENT:
        submit_choice(first, account="new")
    page = run_launch(lms, ada, assignment)
    enrollment = page.wsgi_request.user.enrollments.get()
    assert (enrollment.role, enrollment.user.can_teach) == (role, role == Role.INSTRUCTOR)
    assert quiz.get_absolute_url() in [path for path, _ in page.redirect_chain]
    assert not enrollment.user.has_usable_password() and User.objects.count() == 2


def test_matching_email_does_not_sign_in_to_existing_account(lms, link):
    owner = make_user("root", email="ada@example.edu", proven_email="ada@example.edu", is_superuser=True)
    page = run_launch(lms, lms.enroll_user("Ada King"))
    assert submit_choice(page, account="mine").wsgi_request.user.is_anonymous
    user = submit_choice(page, account="new").wsgi_request.user
    assert user.is_authenticated and user != owner and not owner.lti_identities.exists()


@pytest.mark.parametrize(
    ("listed", "shared"),
    [
        ({"email": "ada@example.edu"}, {"email": "Ada@Example.edu"}),
        ({"student_id": "0042"}, {"lis_person_sourcedid": "42"}),
        ({"lms_id": "977", "username": "ak"}, {"custom": {"canvas_id": 977}}),
        ({"username": "ak"}, {"custom": {"username": "AK"}}),
    ],
)
def test_launch_claims_matching_roster_enrollment(lms, link, listed, shared):
    enrollment = Enrollment.objects.create(course=link.course, given_name="A.", time_multiplier=2, **listed)
    user = run_launch(lms, lms.enroll_user("Ada King", **shared)).wsgi_request.user
    assert list(list_students(link.course).values_list("pk", "user")) == [(enrollment.pk, user.pk)]


def test_claimed_enrollment_requires_its_account(lms, link, student, classmate):
    Enrollment.objects.filter(pk=student.pk).update(email="ada@example.edu")
    ada = lms.enroll_user("Ada King")
    page = run_launch(lms, ada, client=create_signed_in_client(classmate.user))
    for account in ("new", "mine"):
        assert "already in this course" in submit_choice(page, account=account).text
    assert LtiIdentity.objects.count() == 1
    page.client.force_login(student.user)
    submit_choice(page, account="mine")
    assert run_launch(lms, ada).wsgi_request.user == student.user and list_students(link.course).count() == 2


def test_connect_account_requires_csrf_token(lms, link, student):
    client = Client(enforce_csrf_checks=True)
    client.force_login(student.user)
    assert (
        submit_choice(run_launch(lms, lms.enroll_user("Ada King"), client=client), account="mine").status_code
        == 403
    )
    assert not student.user.lti_identities.exists()


@pytest.mark.parametrize("is_synced", [False, True])
def test_launch_keeps_attempts_of_self_declared_student(lms, link, quiz, is_synced):
    ada, enrollment = (
        lms.enroll_user("Ada King"),
        registration.create_declared_enrollment(link.course, make_user("ak")),
    )
    attempt = create_graded_attempt(quiz, enrollment, CORRECT_ANSWERS)
    if is_synced:
        run_launch(lms, "Ines-Id")
        run_jobs()
    submit_choice(run_launch(lms, ada, client=create_signed_in_client(enrollment.user)), account="mine")
    merged_enrollment = list_students(link.course).get()
    assert (
        merged_enrollment.email,
        merged_enrollment.self_declared,
        merged_enrollment.lti_member.subject,
    ) == ("ada@example.edu", False, ada)
    assert merged_enrollment.attempts.get() == attempt


def test_ambiguous_student_is_enrolled_and_suggested_for_matching(lms, link):
    listed = Enrollment.objects.create(
        course=link.course, given_name="Ada", family_name="King", username="ak"
    )
    user = run_launch(lms, lms.enroll_user("Ada King")).wsgi_request.user
    [match] = list_suggested_matches(link.course)
    assert (match.joined.user, match.listed) == (user, listed)


def test_classmates_id_does_not_claim_bound_enrollment(lms, link):
    lms.enroll_user("Ada King", lis_person_sourcedid="42")
    run_launch(lms, "Ines-Id")
    run_jobs()
    run_launch(lms, lms.enroll_user("Mal Lory", lis_person_sourcedid="42", email="ada@example.edu"))
    assert list_students(link.course).get(given_name="Ada").user is None


def test_student_launch_does_not_claim_staff_enrollment(lms, link):
    unclaimed_enrollment = Enrollment.objects.create(
        course=link.course, role=Role.INSTRUCTOR, email="ada@example.edu"
    )
    enrollment = run_launch(lms, lms.enroll_user("Ada King")).wsgi_request.user.enrollments.get()
    assert enrollment != unclaimed_enrollment and enrollment.role == Role.STUDENT


def test_launch_replaces_signed_in_user(lms, link):
    client = run_launch(lms, lms.enroll_user("Ada King")).client
    assert run_launch(lms, lms.enroll_user("Bo Peep"), client=client).wsgi_request.user.first_name == "Bo"


def test_launch_rejects_dropped_and_deactivated_users(lms, link, instructor):
    Enrollment.objects.create(course=link.course, email="bo@example.edu", dropped=True)
    assert "were dropped" in run_launch(lms, lms.enroll_user("Bo Peep")).text and User.objects.count() == 1
    ada = lms.enroll_user("Ada King")
    user = run_launch(lms, ada).wsgi_request.user
    members.drop_enrollment(instructor, user.enrollments.get())
    assert "were dropped" in run_launch(lms, ada).text
    User.objects.filter(pk=user.pk).update(is_active=False)
    assert "deactivated" in run_launch(lms, ada).text


def test_role_syncs_from_lms_except_staff_to_student(lms, link, instructor):
    ada = lms.enroll_user("Ada King")
    enrollments = run_launch(lms, ada).wsgi_request.user.enrollments
    members.update_enrollment(instructor, enrollments.get(), role=Role.ASSISTANT)
    assert run_launch(lms, ada).status_code == 200 and enrollments.get().role == Role.ASSISTANT
    for roles, role in [([INSTRUCTOR], Role.INSTRUCTOR), ([INSTRUCTOR, ASSISTANT], Role.ASSISTANT)]:
        run_launch(lms, lms.enroll_user("Ada King", *roles))
        assert enrollments.get().role == role
    assert "no longer on this course" in run_launch(lms, lms.enroll_user("Ada King")).text
    assert (enrollments.get().role, enrollments.get().dropped) == (Role.ASSISTANT, True)
    run_launch(lms, lms.enroll_user("Ada King", INSTRUCTOR))
    assert "Switch back" in run_launch(lms, lms.enroll_user("Ada King")).text
    assert (enrollments.get().role, enrollments.get().dropped) == (Role.INSTRUCTOR, False)


def test_link_to_draft_or_other_course_redirects_to_course(lms, link, instructor):
    other_instructor = enroll_user(Course.objects.create(title="Other"), role=Role.INSTRUCTOR)
    ada = lms.enroll_user("Ada King")
    for quiz in (make_quiz(instructor, published=False), make_quiz(other_instructor, title="Secret")):
        page = run_launch(lms, ada, add_quiz_link(lms, quiz))
        assert get_path(page) == link.course.get_absolute_url() and "not open yet" in page.text
    assert [column.quiz.course for column in link.columns.all()] == [link.course]


def test_launch_in_copied_course_resolves_copied_quiz(lms, link, instructor, quiz):
    copy_enrollment = course_services.copy_course(instructor, title="Next term", term="", shift=timedelta())
    lms.context = "course-2"
    submit_choice(
        run_launch(lms, "Ines-Id", add_quiz_link(lms, quiz)), course="existing", enrollment=copy_enrollment.pk
    )
    assert copy_enrollment.course.lti_link.columns.get().quiz == copy_enrollment.course.quizzes.get()


@pytest.mark.parametrize("dialect", ["canvas", "moodle"])
def test_deep_linking_is_limited_to_staff_and_course_quizzes(lms, link, instructor, quiz, dialect):
    practice = make_quiz(instructor, title="Warm-up", kind="practice")
    secret = make_quiz(
        enroll_user(Course.objects.create(title="Other"), role=Role.INSTRUCTOR), title="Secret"
    )
    assert "Only a course" in run_launch(lms, lms.enroll_user("Ada King"), picking=True).text
    page = run_launch(lms, "Ines-Id", picking=True)
    assert "Warm-up" in page.text and "Secret" not in page.text and not page.client.cookies
    form_data = {"ticket": page.context["ticket"], "link": [secret.pk, quiz.pk, practice.pk]}
    lms.receive_deep_links(Client().post(reverse("lti_pick"), form_data).context["response_jwt"])
    expected = [("Quiz 1", str(quiz.pk), 4.0), ("Warm-up", str(practice.pk), None)]
    assert [
        (item["title"], item["custom"]["quiz"], item.get("lineItem", {}).get("scoreMaximum"))
        for item in lms.links
    ] == expected[: 2 if dialect == "moodle" else 1]
    assert "already been used" in Client().post(reverse("lti_pick"), form_data).text
