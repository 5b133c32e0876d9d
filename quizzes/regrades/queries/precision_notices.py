"""The precision notices that an instructor has still to act on."""

from django.db.models import F, QuerySet

from quizzes.models import PrecisionNotice


def list_open_notices(course_id: int) -> QuerySet[PrecisionNotice]:
    """Return the notices of `course_id` that are neither dismissed nor resolved by a regrade, by quiz."""
    notices = PrecisionNotice.objects.filter(
        entry__slot__quiz__course=course_id,
        is_dismissed=False,
        last_outdated_edition__gte=F("entry__slot__quiz__edition"),
    )
    return notices.order_by("entry__slot__quiz", "entry__slot__position", "entry")
