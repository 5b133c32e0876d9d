from datetime import timedelta

import pytest
from django.utils import timezone

from quizzes.enrollments.services import members
from quizzes.lti.staff import MOODLE_ADMINISTRATOR_ROLE
from quizzes.models import Course, Enrollment, LtiLink, LtiMember, Role, Section, User
from quizzes.permissions import get_visible_students
from tests.factories import enroll_user, run_jobs
from tests.quizzes.lti.lms import ASSISTANT, INSTRUCTOR, LEARNER, SCOPES
from tests.quizzes.lti.support import run_launch, run_periodic_sync, submit_choice

moodle = pytest.mark.parametrize("dialect", ["moodle"])


@pytest.fixture(autouse=True)
def _sync_roster(lms, link):
    run_launch(lms, "Ines-Id")
    run_jobs()


def launch_staff(lms, name, *roles, **details):
    """Enroll `name` in the LMS and launch for the first time. Return the enrollment and the client."""
    page = submit_choice(run_launch(lms, lms.enroll_user(name, *roles, **details)), account="new")
    return page.wsgi_request.user.enrollments.get(), page.client


def list_visible_names(enrollment):
    return sorted(get_visible_students(enrollment).values_list("given_name", flat=True))


def get_section_names(course):
    return dict(course.enrollments.filter(role=Role.STUDENT).values_list("given_name", "section__name"))


@moodle
@pytest.mark.parametrize("is_synced", [False, True])
def test_non_editing_teacher_is_an_assistant(lms, link, is_synced):
    if is_synced:
        lms.enroll_user("Tom Helper", INSTRUCTOR, can_edit=False)
        run_periodic_sync()
    launch_staff(lms, "Tom Helper", INSTRUCTOR, can_edit=False)
    run_periodic_sync()
    tom = Enrollment.objects.get(given_name="Tom")
    assert (tom.role, tom.dropped, tom.user.can_teach) == (Role.ASSISTANT, False, False)
    assert LtiLink.objects.get().sync_notes == []


@moodle
def test_non_editing_teacher_cannot_connect_a_course(lms):
    lms.context = "course-2"
    page = run_launch(lms, lms.enroll_user("Tom Helper", INSTRUCTOR, can_edit=False))
    assert "A teacher who may edit it" in page.text and Course.objects.count() == 1


@moodle
def test_unconfirmed_role_keeps_known_members_and_refuses_new_ones(lms, instructor):
    lms.scopes.remove(SCOPES["members"])
    lms.tokens.clear()
    assert run_launch(lms, "Ines-Id").wsgi_request.user.enrollments.get().is_instructor
    assert "did not confirm your role" in run_launch(lms, lms.enroll_user("Cole Second", INSTRUCTOR)).text


@pytest.mark.parametrize("dialect", ["canvas", "moodle"])
def test_departed_instructor_loses_access_until_next_launch(lms, course):
    cole, client = launch_staff(lms, "Cole Second", INSTRUCTOR)
    run_periodic_sync()
    assert client.get(course.get_absolute_url()).status_code == 200 and cole.user.can_teach
    del lms.people["Cole-Id"]
    run_periodic_sync()
    assert client.get(course.get_absolute_url()).status_code == 404
    assert not User.objects.get(pk=cole.user_id).can_teach
    assert "no longer on the staff" in cole.audit_entries.get(is_automatic=True).summary
    user = run_launch(lms, lms.enroll_user("Cole Second", INSTRUCTOR)).wsgi_request.user
    assert client.get(course.get_absolute_url()).status_code == 200 and user.can_teach


def test_departed_instructor_of_another_course_keeps_teaching_right(lms):
    cole, _ = launch_staff(lms, "Cole Second", INSTRUCTOR)
    Enrollment.objects.create(course=Course.objects.create(), user=cole.user, role=Role.INSTRUCTOR)
    run_periodic_sync()
    lms.people["Cole-Id"]["status"] = "Inactive"
    run_periodic_sync()
    cole = Enrollment.objects.get(pk=cole.pk)
    assert cole.dropped and cole.user.can_teach


def test_empty_list_keeps_instructors_and_staff_added_here(lms, instructor, course):
    tom, _ = launch_staff(lms, "Tom Helper", ASSISTANT)
    enroll_user(course, "local", role=Role.ASSISTANT)
    run_periodic_sync()
    lms.people.clear()
    run_periodic_sync()
    assert list(course.enrollments.filter(dropped=True)) == [tom]
    members.restore_enrollment(instructor, tom)
    run_periodic_sync()
    assert not course.enrollments.filter(dropped=True).exists()


def test_staff_dropped_by_an_instructor_is_not_reinstated(lms, instructor):
    members.drop_enrollment(instructor, launch_staff(lms, "Tom Helper", ASSISTANT)[0])
    assert "were dropped" in run_launch(lms, "Tom-Id").text


@pytest.mark.parametrize(
    ("dialect", "changes", "expected"),
    [
        ("moodle", {"can_edit": False}, (Role.ASSISTANT, False)),
        ("canvas", {"roles": [INSTRUCTOR, ASSISTANT]}, (Role.ASSISTANT, False)),
        ("canvas", {"roles": [LEARNER]}, (Role.INSTRUCTOR, True)),
    ],
)
def test_sync_applies_a_lower_role(lms, changes, expected):
    launch_staff(lms, "Cole Second", INSTRUCTOR)
    lms.people["Cole-Id"] |= changes
    run_periodic_sync()
    cole = Enrollment.objects.get(given_name="Cole")
    assert (cole.role, cole.dropped) == expected and not cole.user.can_teach


@moodle
def test_unlisted_administrator_has_access_for_twelve_hours(lms, course):
    root, client = launch_staff(lms, "Root User", INSTRUCTOR, MOODLE_ADMINISTRATOR_ROLE, is_listed=False)
    run_periodic_sync()
    assert root.is_instructor and client.get(course.get_absolute_url()).status_code == 200
    LtiMember.objects.update(launched_at=timezone.now() - timedelta(hours=13))
    run_periodic_sync()
    assert client.get(course.get_absolute_url()).status_code == 404


def test_periodic_sync_failure_is_shown_and_removes_nobody(lms, link, instructor, client_for):
    launch_staff(lms, "Tom Helper", ASSISTANT)
    lms.page_size = 0
    run_periodic_sync()
    assert "last hourly fetch failed" in client_for(instructor).get(link.get_absolute_url()).text
    assert not Enrollment.objects.filter(dropped=True).exists()


def test_canvas_sections_are_synced_and_limit_an_assistant(lms, course):
    for name, sections in [("Ada", '["A, M-T"]'), ("Bo", '["B, M-T"]'), ("Cy", '["A, M-T", "Lab"]')]:
        lms.enroll_user(f"{name} Lee", custom={"section_names": sections})
    run_periodic_sync()
    assert get_section_names(course) == {"Ada": "A, M-T", "Bo": "B, M-T", "Cy": "A, M-T and Lab"}
    custom = {"section_names": '["A, M-T"]', "section_restricted": True}
    tom, _ = launch_staff(lms, "Tom Helper", INSTRUCTOR, custom=custom)
    una, _ = launch_staff(lms, "Una Helper", ASSISTANT, custom=custom | {"section_restricted": "false"})
    assert tom.role == Role.ASSISTANT and list_visible_names(tom) == ["Ada", "Cy"]
    assert list_visible_names(una) == ["Ada", "Bo", "Cy"]
    Section.objects.filter(name="B, M-T").update(name="Renamed")
    lms.people["Ada-Id"]["custom"] = {"section_names": '["B, M-T"]'}
    run_periodic_sync()
    assert get_section_names(course)["Ada"] == "Renamed" and list_visible_names(tom) == ["Cy"]


@pytest.mark.parametrize("section_names", ['["Empty"]', "$com.instructure.User.sectionNames"])
def test_limited_assistant_without_students_sees_nobody(lms, student, section_names):
    custom = {"section_names": section_names, "section_restricted": "true"}
    assert list_visible_names(launch_staff(lms, "Tom Helper", ASSISTANT, custom=custom)[0]) == []


@moodle
def test_moodle_groups_use_imported_sections_and_keep_local_changes(lms, course):
    lab = course.sections.create(name="Lab A")
    Enrollment.objects.create(course=course, given_name="Ada", email="ada@example.edu", section=lab)
    tom, _ = launch_staff(lms, "Tom Helper", INSTRUCTOR, can_edit=False, custom={"group_ids": "7"})
    for name, group_ids in [("Ada", "7"), ("Bo", "8"), ("Cy", "7"), ("Di", "")]:
        run_launch(lms, lms.enroll_user(f"{name} Lee", custom={"group_ids": group_ids}))
    assert get_section_names(course) == {"Ada": "Lab A", "Bo": "Group 8", "Cy": "Lab A", "Di": None}
    assert list_visible_names(tom) == ["Ada", "Cy"]
    course.enrollments.filter(given_name="Bo").update(section=lab)
    run_launch(lms, "Bo-Id")
    run_periodic_sync()
    assert get_section_names(course)["Bo"] == "Lab A"
