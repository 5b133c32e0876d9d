"""Attach a user to an enrollment by join code, personal link or verified identity."""

from datetime import timedelta

from django.core import signing
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse

from quizzes.accounts.services import audit, throttle
from quizzes.enrollments.queries.join_requests import get_declared_identity, has_class_list
from quizzes.enrollments.services.members import lock_roster
from quizzes.enrollments.services.merging import merge_enrollments
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Course, Enrollment, User

LINK_LIFETIME = timedelta(days=30)


def get_course_by_code(code: str, limits: list[throttle.RateLimit]) -> Course:
    throttle.check_limits(*limits)
    normalized_code = "".join(filter(str.isalnum, code)).upper()
    course = Course.objects.filter(join_code=normalized_code, archived=False).first()
    if course is None:
        throttle.record_hit(*limits)
        raise BusinessRuleError("No course has this code. Check it with your instructor.")
    return course


@transaction.atomic
def join_course(course: Course, user: User, student_id: str = "") -> Enrollment | None:
    """Return the user's enrollment, or None if the course has a class list and staff must approve them."""
    claim_verified_enrollments(user)
    if enrollment := course.enrollments.filter(user=user).first():
        if enrollment.dropped:
            raise BusinessRuleError("You were dropped from this course. Ask your instructor to restore you.")
        return enrollment
    if not course.open_to_join:
        raise BusinessRuleError(
            "This course is not taking new students by code. Ask your instructor for a link."
        )
    if not has_class_list(course):
        return create_declared_enrollment(course, user, student_id)
    request, _ = course.join_requests.update_or_create(
        user=user, defaults={"student_id": student_id} if student_id else {}
    )
    if request.is_declined:
        raise BusinessRuleError(
            "Your request to join this course was declined. Ask your instructor about it."
        )
    return None


def create_declared_enrollment(course: Course, user: User, student_id: str = "") -> Enrollment:
    """Enroll `user` as a student with self-declared details, unless already enrolled."""
    identity = get_declared_identity(user, student_id)
    return course.enrollments.get_or_create(user=user, defaults=identity | {"self_declared": True})[0]


def list_unclaimed_enrollments() -> QuerySet[Enrollment]:
    return Enrollment.objects.filter(user=None, dropped=False)


def build_link_path(enrollment: Enrollment) -> str:
    return reverse("welcome", args=[_get_signer().sign(f"{enrollment.pk}.{enrollment.link_serial}")])


def find_enrollment_by_token(token: str) -> Enrollment | None:
    try:
        pk, serial = _get_signer().unsign(token, max_age=LINK_LIFETIME).split(".")
    except signing.BadSignature:
        return None
    return list_unclaimed_enrollments().filter(pk=pk, link_serial=serial).select_related("course").first()


@transaction.atomic
def claim_enrollment(enrollment: Enrollment, user: User) -> None:
    """Attach `user` to `enrollment`. The caller must have verified that it belongs to `user`."""
    lock_roster(enrollment)
    if not list_unclaimed_enrollments().filter(pk=enrollment.pk, link_serial=enrollment.link_serial).exists():
        raise BusinessRuleError("This link has just been used.")
    existing_enrollment = enrollment.course.enrollments.filter(user=user).first()
    if existing_enrollment is None:
        enrollment.user = user
        enrollment.link_serial += 1
        enrollment.save(update_fields=["user", "link_serial", "updated_at"])
        audit.record_event(enrollment, f"Joined as {enrollment.role}.", about=enrollment)
    elif existing_enrollment.self_declared and not (
        existing_enrollment.dropped or existing_enrollment.is_staff or enrollment.is_staff
    ):
        merge_enrollments(existing_enrollment, [(existing_enrollment, enrollment)])
    else:
        raise BusinessRuleError(
            f"Your account is already in this course. If you are {enrollment}, ask the instructor."
        )
    if enrollment.is_instructor:  # instructors need to create banks
        User.objects.filter(pk=user.pk).update(can_teach=True)


def claim_verified_enrollments(user: User) -> None:
    identity_filter = Q()
    if user.proven_email:
        identity_filter |= Q(email=user.proven_email)
    if user.proven_username:
        identity_filter |= Q(username__iexact=user.proven_username)
    if not identity_filter:
        return
    for enrollment in (
        list_unclaimed_enrollments()
        .filter(identity_filter, self_declared=False)
        .select_related("course")
        .order_by("course")
    ):
        try:
            claim_enrollment(enrollment, user)
        except (
            BusinessRuleError
        ):  # a duplicate or staff enrollment stays unclaimed, visible to the instructor
            continue


def _get_signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="seat link", sep="~")
