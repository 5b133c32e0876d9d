"""Ownership of email addresses."""

from django.db.models import Q

from quizzes.models import Enrollment, Role, User


def is_email_taken(email: str, user: User) -> bool:
    """Return whether `email` is known to belong to someone other than `user`, which may be unsaved."""
    if not email or email == user.proven_email:
        return False
    # Both a username and an email address sign in, so neither may equal another account's.
    identifier_filter = Q(email__iexact=email) | Q(proven_email__iexact=email) | Q(username__iexact=email)
    if User.objects.filter(identifier_filter).exclude(pk=user.pk).exists():
        return True
    roster_enrollments = Enrollment.objects.filter(email__iexact=email, self_declared=False)
    owner_ids = set(roster_enrollments.exclude(user=None).values_list("user", flat=True))
    if owner_ids:
        return user.pk not in owner_ids
    is_classmate = Q(course__enrollments__user=user.pk, course__enrollments__role=Role.STUDENT)
    return bool(user.pk) and roster_enrollments.filter(is_classmate).exclude(role=Role.STUDENT).exists()
