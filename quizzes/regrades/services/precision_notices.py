"""Create and dismiss the notices about problems that release 0.2.0 marked at too low a precision."""

from functools import cache

from django.db import transaction
from django.db.models import Max, Q

from engine.api import Conventions, ProblemError
from quizzes.accounts.services import audit
from quizzes.banks.queries.compiled_problems import compile_version
from quizzes.models import Enrollment, Job, PrecisionNotice, Quiz, SlotProblem


def create_notices(job: Job) -> dict[str, int]:
    """Check each entry up to `job.payload["last_entry"]`, the last one stored before the upgrade."""

    @cache
    def find_message(version_id: int, conventions: Conventions) -> str | None:
        try:
            return compile_version(version_id, conventions).find_outdated_precision()
        except ProblemError as error:
            return str(error)

    before_upgrade = Q(slot__quiz__regrades__created_at__lt=job.created_at)
    entries = SlotProblem.objects.filter(pk__lte=job.payload["last_entry"]).annotate(
        last_edition=Max("slot__quiz__regrades__edition", filter=before_upgrade, default=0)
    )
    notice_count = 0
    for entry in entries:
        conventions = Conventions(**entry.conventions)
        message = find_message(entry.marking_version_id, conventions)
        if message := message or find_message(entry.version_id, conventions):
            defaults = {"message": message, "last_outdated_edition": entry.last_edition}
            PrecisionNotice.objects.get_or_create(entry=entry, defaults=defaults)
            notice_count += 1
    return {"notices": notice_count}


@transaction.atomic
def dismiss_notices(enrollment: Enrollment, quiz: Quiz) -> None:
    if PrecisionNotice.objects.filter(entry__slot__quiz=quiz, is_dismissed=False).update(is_dismissed=True):
        audit.record_event(enrollment, "Dismissed the notice about outdated precision.", quiz=quiz)
