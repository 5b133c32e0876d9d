from datetime import timedelta
from decimal import Decimal

import pytest
from django.urls import reverse

from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.enrollments.queries.matches import list_suggested_matches
from quizzes.enrollments.services.merging import merge_enrollments
from quizzes.enrollments.services.registration import claim_enrollment, create_declared_enrollment
from quizzes.enrollments.services.rosters import import_roster
from quizzes.enrollments.tables import read_sheet
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Accommodation, Enrollment
from tests import factories


def import_zoe(instructor):
    import_roster(instructor, read_sheet("Name,Email,Student ID,Section\nZoë Šimek,zoe@x.edu,007,A"))
    return Enrollment.objects.get(student_id="007")


def enroll_by_code(course, first_name="zoe", last_name="Simek", email="zoe@x.edu"):
    return create_declared_enrollment(
        course, factories.make_user(first_name=first_name, last_name=last_name, email=email)
    )


@pytest.mark.parametrize("joins_first", [True, False])
def test_self_declared_email_does_not_claim_roster_entry(joins_first, instructor, course):
    if not joins_first:
        import_zoe(instructor)
    impostor = enroll_by_code(course, "Mal", "Lory")
    listed = import_zoe(instructor)
    impostor.refresh_from_db()
    assert (listed.user, impostor.student_id) == (None, "")
    assert [(match.shared, match.is_clear) for match in list_suggested_matches(course)] == [
        (["email"], False)
    ]


def test_contested_matches_are_unclear_and_cannot_both_merge(instructor, course):
    listed, first, second = import_zoe(instructor), enroll_by_code(course), enroll_by_code(course)
    assert [match.is_clear for match in list_suggested_matches(course)] == [False, False]
    with pytest.raises(BusinessRuleError, match="matched once"):
        merge_enrollments(instructor, [(first, listed), (second, listed)])


def test_merge_keeps_attempts_and_accommodations_of_both_enrollments(client_for, instructor, course):
    quiz = factories.make_quiz(instructor, max_attempts=None, time_limit=10)
    listed, joined = import_zoe(instructor), enroll_by_code(course)
    paper_attempt = factories.create_graded_attempt(quiz, listed, factories.CORRECT_ANSWERS)
    extension = Accommodation.objects.create(quiz=quiz, enrollment=listed, extra_attempts=1)
    Enrollment.objects.filter(pk=listed.pk).update(time_multiplier=2)
    open_attempt = start_attempt(quiz, joined)

    client, url = client_for(instructor), reverse("matches", args=[course.pk])
    [(key, match)] = client.get(url).context["suggested"]
    assert match.is_clear
    client.post(url, {"match": key})

    zoe = course.enrollments.get(role="student")
    assert (zoe.user, str(zoe), zoe.student_id, zoe.section.name) == (joined.user, "Zoë Šimek", "007", "A")
    assert (set(zoe.attempts.all()), zoe.accommodations.get()) == ({paper_attempt, open_attempt}, extension)
    open_attempt.refresh_from_db()
    assert (zoe.time_multiplier, open_attempt.deadline - open_attempt.started_at) == (
        Decimal(2),
        timedelta(minutes=20),
    )
    assert import_zoe(instructor) == zoe


def test_manual_match_merges_without_shared_identifiers(client_for, instructor, course):
    listed, joined = import_zoe(instructor), enroll_by_code(course, "Z", "", "home@y.org")
    client_for(instructor).post(
        reverse("matches", args=[course.pk]), {"joined": joined.pk, "listed": listed.pk}
    )
    assert course.enrollments.get(role="student", user=joined.user).email == "zoe@x.edu"


def test_personal_link_merges_self_declared_enrollment(instructor, course):
    listed, joined = import_zoe(instructor), enroll_by_code(course, email="")
    claim_enrollment(listed, joined.user)
    assert course.enrollments.get(role="student", user=joined.user).student_id == "007"
