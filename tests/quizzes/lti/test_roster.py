import pytest
from django.urls import reverse
from django.utils import timezone

from quizzes.enrollments.services.rosters import import_roster
from quizzes.enrollments.tables import read_sheet
from quizzes.models import Enrollment, Job, LtiPlatform, Role
from tests.factories import run_jobs
from tests.quizzes.lti.lms import ASSISTANT, INSTRUCTOR, LEARNER
from tests.quizzes.lti.support import run_launch


@pytest.fixture
def sync_roster(link, instructor, client_for):
    client = client_for(instructor)

    def fetch_roster():
        client.post(reverse("lti_sync", args=[link.course_id]))
        run_jobs()
        return client.get(link.get_absolute_url())

    return fetch_roster


def list_student_names(course):
    return sorted(map(str, course.enrollments.filter(role=Role.STUDENT, dropped=False)))


def test_sync_reads_all_pages_and_is_idempotent(lms, course, sync_roster):
    for number in range(120):
        lms.enroll_user(f"Student{number:03} Lee", lis_person_sourcedid=f"00{number + 1}")
    lms.enroll_user("Tom Helper", INSTRUCTOR, ASSISTANT)
    lms.enroll_user("Gone Away", status="Inactive")
    lms.enroll_user("Test Student", LEARNER, "http://purl.imsglobal.org/vocab/lti/system/person#TestUser")
    assert "120 students: 120 added" in sync_roster().text
    assert list_student_names(course) == [f"Student{number:03} Lee" for number in range(120)]
    assert course.enrollments.get(lti_member__subject="Student119-Id").student_id == "00120"
    before = list(course.enrollments.order_by("pk").values())
    assert "0 added, 0 changed, 0 left out" in sync_roster().text
    assert list(course.enrollments.order_by("pk").values()) == before and len(lms.tokens) == 1


@pytest.mark.parametrize("dialect", ["moodle"])
def test_sync_after_import_creates_no_duplicates(lms, course, sync_roster):
    Enrollment.objects.create(course=course, given_name="A.", family_name="King", student_id="42")
    Enrollment.objects.create(course=course, given_name="Bo", family_name="Peep", username="bp", lms_id="9")
    lms.enroll_user("Ada King", lis_person_sourcedid="42")
    bo = lms.enroll_user("Bo Peep", custom={"canvas_id": "9"})
    assert "Bo Peep: A student of this name is listed" in sync_roster().text
    run_launch(lms, bo)
    lms.enroll_user("Ada Lovelace", email="new@example.edu")
    assert "0 left out" in sync_roster().text
    assert [
        enrollment.lti_member.subject
        for enrollment in course.enrollments.filter(role=Role.STUDENT).order_by("pk")
    ] == [
        "Ada-Id",
        "Bo-Id",
    ]


def test_sync_without_personal_details_creates_one_enrollment_per_student(lms, course, sync_roster):
    ada = lms.enroll_user("Ada King", given_name=None, family_name=None, email=None)
    sync_roster()
    run_launch(lms, ada)
    sync_roster()
    assert course.enrollments.get(role=Role.STUDENT).user.lti_identities.get().subject == ada


def test_departed_members_are_listed_and_dropped_only_on_request(lms, course, sync_roster, student):
    lms.enroll_user("Ada King"), lms.enroll_user("Bo Peep")
    sync_roster()
    del lms.people["Bo-Id"]
    page = sync_roster()
    [bo] = page.context["departed_members"]
    assert list_student_names(course) == ["Ada King", "Bo Peep", "Sam Tester"]
    page.client.post(reverse("lti_drop_leavers", args=[course.pk]), {"drop": [bo.pk, student.pk]})
    assert list_student_names(course) == ["Ada King", "Sam Tester"]


def test_failed_sync_changes_nothing_and_reports_cause(lms, course, sync_roster):
    lms.page_size = 1
    lms.enroll_user("Ada King"), lms.enroll_user("Bo Peep", user_id=None)
    assert "does not follow the LTI specification" in sync_roster().text
    lms.page_size = 0
    assert "does not come to an end" in sync_roster().text
    LtiPlatform.objects.update(client_id="unknown")
    sync_roster()
    for _ in range(2):
        assert Job.objects.filter(state="queued").update(available_at=timezone.now())
        run_jobs()
    assert "gave no access token" in Job.objects.latest("pk").error and list_student_names(course) == []


@pytest.mark.parametrize("link_format", ["<{}>; rel={}", '<{}>;title="Page"; REL="{} related"'])
def test_sync_follows_every_link_header_spelling(lms, course, sync_roster, link_format):
    lms.enroll_user("Ada King"), lms.enroll_user("Bo Peep")
    sync_roster()
    lms.enroll_user("Cy Cole")
    lms.page_size, lms.link_format = 1, link_format
    assert not sync_roster().context["departed_members"]
    assert list_student_names(course) == ["Ada King", "Bo Peep", "Cy Cole"]


def test_unexpanded_variable_is_not_a_student_id(lms, link, course):
    for name in ("Ada King", "Bo Peep"):
        run_launch(lms, lms.enroll_user(name))
    students = course.enrollments.filter(role=Role.STUDENT)
    assert list(students.values_list("student_id", "self_declared")) == [("", False)] * 2


@pytest.mark.parametrize("dialect", ["blackboard"])
@pytest.mark.parametrize("is_synced_first", [False, True])
def test_blackboard_external_key_does_not_duplicate_students(
    lms, instructor, course, sync_roster, is_synced_first
):
    lms.enroll_user("Ada King", lis_person_sourcedid="aking")
    lms.enroll_user("Bo Peep", lis_person_sourcedid="1002")
    lms.enroll_user("Cy Cole", lis_person_sourcedid="1001", custom={"student_id": "1003"})
    if is_synced_first:
        sync_roster()
    gradebook = (
        "Last Name,First Name,Username,Student ID,Total [Total Pts: up to 0 Score] |7\n"
        "King,Ada,aking,1001,\nPeep,Bo,bpeep,1002,\nCole,Cy,ccole,1003,\n"
    )
    import_roster(instructor, read_sheet(gradebook))
    sync_roster()
    run_launch(lms, "Cy-Id")
    students = course.enrollments.filter(role=Role.STUDENT).order_by("student_id")
    assert list(students.values_list("student_id", "lti_member__subject")) == [
        ("1001", "Ada-Id"),
        ("1002", "Bo-Id"),
        ("1003", "Cy-Id"),
    ]
