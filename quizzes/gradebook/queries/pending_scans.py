"""Find scans whose answers are not stored yet. Work that they may hold must not count as missing."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from quizzes.models import Attempt, Paper, Role, ScannedPage


def select_pending_pages() -> QuerySet[ScannedPage]:
    """Select the matched pages of papers that are neither entered nor set aside as not sat."""
    pages = ScannedPage.objects.filter(
        status=ScannedPage.Status.MATCHED, attempt__state=Attempt.State.PRINTED
    )
    return pages.exclude(attempt__paper__scan_status=Paper.ScanStatus.UNUSED)


def find_quizzes_with_unassigned_scans(quiz_ids: Collection[int]) -> set[int]:
    """Return those of `quiz_ids` with an unmatched page or a filled spare, which may be any student's."""
    spare_pages = select_pending_pages().exclude(attempt__enrollment__role=Role.STUDENT)
    condition = Q(upload__quiz__in=quiz_ids)
    unmatched_pages = ScannedPage.objects.filter(condition, status=ScannedPage.Status.UNMATCHED)
    return set(
        unmatched_pages.values_list("upload__quiz", flat=True).union(
            spare_pages.filter(condition).values_list("upload__quiz", flat=True)
        )
    )
