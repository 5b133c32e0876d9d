from collections.abc import Iterable

from quizzes.models import AuditEntry, Enrollment, Quiz, User


def record_event(
    actor: Enrollment, summary: str, *, about: Enrollment | None = None, quiz: Quiz | None = None
) -> None:
    """Write an audit entry for `actor`. Call inside the transaction that makes the change.

    An unsaved `actor` without a user records an automatic change.
    """
    AuditEntry.objects.create(
        course_id=actor.course_id,
        actor_id=actor.user_id,
        enrollment=about,
        quiz=quiz,
        summary=summary,
        is_automatic=not (actor.pk or actor.user_id),
    )


def record_enrollment_events(actor: Enrollment, summary: str, enrollments: Iterable[Enrollment]) -> None:
    AuditEntry.objects.bulk_create(
        AuditEntry(course_id=actor.course_id, actor_id=actor.user_id, enrollment=enrollment, summary=summary)
        for enrollment in enrollments
    )


def record_quiz_events(actor: Enrollment, quiz: Quiz, summaries: Iterable[tuple[int, str]]) -> None:
    """Write an audit entry on `quiz` for each (enrollment id, summary) pair in `summaries`."""
    AuditEntry.objects.bulk_create(
        AuditEntry(
            course_id=actor.course_id, actor_id=actor.user_id, enrollment_id=pk, quiz=quiz, summary=summary
        )
        for pk, summary in summaries
    )


def record_site_event(actor: User, summary: str) -> None:
    AuditEntry.objects.create(actor=actor, summary=summary)
