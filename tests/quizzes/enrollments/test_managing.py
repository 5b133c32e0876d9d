from datetime import timedelta

import pytest
from django.forms import model_to_dict
from django.urls import reverse

from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.enrollments.services import members
from quizzes.exceptions import BusinessRuleError
from quizzes.models import AuditEntry, Enrollment, Role, Section, User
from tests import factories


def edit_enrollment(client, person, **changes):
    form_data = {name: value for name, value in model_to_dict(person).items() if value is not None}
    response = client.post(reverse("person", args=[person.pk]), form_data | changes)
    person.refresh_from_db()
    return response


def test_assistant_sees_only_assigned_sections(client_for, instructor, student, classmate, course):
    section = Section.objects.create(course=course, name="A")
    assistant = factories.enroll_user(course, "tom", Role.ASSISTANT)
    edit_enrollment(client_for(instructor), student, section=section.pk)
    edit_enrollment(client_for(instructor), assistant, assisted_sections=[section.pk])
    page = client_for(assistant).get(reverse("people", args=[course.pk])).text
    assert "Sam Tester" in page
    assert "Cleo" not in page


def test_delete_section_with_assistants_is_rejected(instructor, course):
    section = Section.objects.create(course=course, name="A")
    factories.enroll_user(course, role=Role.ASSISTANT).assisted_sections.add(section)
    with pytest.raises(BusinessRuleError, match="assistants off A"):
        members.delete_section(instructor, section)


def test_time_multiplier_change_extends_open_attempt(client_for, instructor, student):
    attempt = start_attempt(factories.make_quiz(instructor, time_limit=40), student)
    edit_enrollment(client_for(instructor), student, time_multiplier="1.5")
    attempt.refresh_from_db()
    assert attempt.deadline - attempt.started_at == timedelta(minutes=60)
    assert AuditEntry.objects.filter(enrollment=student, summary__contains="1.5").exists()


def test_edit_enrollment_does_not_modify_user(client_for, instructor, student):
    before = User.objects.values().get(pk=student.user_id)
    edit_enrollment(
        client_for(instructor), student, email="Ines@x.edu", username="other", given_name="Samuel"
    )
    assert (student.email, student.given_name) == ("ines@x.edu", "Samuel")
    assert User.objects.values().get(pk=student.user_id) == before


def test_drop_and_restore_preserve_attempts(client_for, instructor, student, quiz):
    attempt = factories.create_graded_attempt(quiz, student, factories.CORRECT_ANSWERS)
    client_for(instructor).post(reverse("drop_person", args=[student.pk]))
    assert client_for(student).get(reverse("attempt", args=[attempt.pk])).status_code == 404
    client_for(instructor).post(reverse("restore_person", args=[student.pk]))
    assert client_for(student).get(reverse("attempt", args=[attempt.pk])).status_code == 200
    assert student.attempts.get() == attempt


@pytest.mark.parametrize(
    "remove_instructor",
    [
        members.drop_enrollment,
        members.renew_link,
        lambda actor, target: members.update_enrollment(actor, target, role=Role.ASSISTANT),
    ],
)
def test_removing_last_active_instructor_is_rejected(remove_instructor, instructor, course):
    members.add_enrollment(instructor, role=Role.INSTRUCTOR, given_name="Invited")
    with pytest.raises(BusinessRuleError, match="needs an instructor"):
        remove_instructor(instructor, instructor)
    factories.enroll_user(course, role=Role.INSTRUCTOR)
    remove_instructor(instructor, instructor)
    assert not Enrollment.objects.filter(user=instructor.user, role=Role.INSTRUCTOR, dropped=False).exists()


def test_student_to_staff_role_change_with_attempts_is_rejected(
    client_for, instructor, student, classmate, quiz
):
    start_attempt(quiz, student)
    assert "has started quizzes" in edit_enrollment(client_for(instructor), student, role="assistant").text
    edit_enrollment(client_for(instructor), classmate, role="assistant")
    assert (student.role, classmate.role) == ("student", "assistant")


def test_add_enrollment_rejects_duplicate_username(client_for, instructor, student, course):
    form_data = {"username": "SAM", "time_multiplier": 1}
    page = client_for(instructor).post(reverse("add_person", args=[course.pk, "student"]), form_data)
    assert "Username is the same as that of Sam Tester" in page.text
    assert course.enrollments.count() == 2
