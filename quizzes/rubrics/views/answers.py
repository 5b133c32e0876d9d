"""What the marking page shows of a written or uploaded answer."""

from typing import Any, NamedTuple

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_GET

from engine.api import get_answer_type
from quizzes import permissions
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.models import AttemptItem, Enrollment, Rubric, Upload
from quizzes.rubrics.queries.answers import find_previous_item
from quizzes.uploads.previews import PreviewBlock, build_preview
from quizzes.uploads.queries import build_anonymous_name, list_submitted_uploads
from quizzes.web.cards import ProblemCard
from quizzes.web.downloads import build_variant_download
from quizzes.web.requests import AuthenticatedRequest


class DisplayedFile(NamedTuple):
    name: str
    url: str
    size: int
    blocks: list[PreviewBlock]


def build_answer_context(
    actor: Enrollment, item: AttemptItem, card: ProblemCard, rubric: Rubric
) -> dict[str, Any]:
    """Return the context of rubrics/mark.html, and blank in `card` the answers that it must not repeat."""
    part_card = next(part for part in card.parts if part.name == rubric.part)
    scan_html, part_card.scan_html = part_card.scan_html, ""
    for part in card.parts:
        if part is part_card or (rubric.is_anonymous and get_answer_type(part.kind).is_uploaded):
            part.is_blank = True
    card.data_url = reverse("student_data", args=[item.attempt_id, item.position])
    takes_files = get_answer_type(part_card.kind).is_uploaded and not item.attempt.paper_code
    uploads = list_submitted_uploads(item, rubric.part) if takes_files else []
    previous = find_previous_item(actor, rubric, item, permissions.get_visible_students(actor))
    return {
        "item": item,
        "part_card": part_card,
        "rubric": rubric,
        "is_anonymous": rubric.is_anonymous,
        "answer": item.answers.get(rubric.part, ""),
        "scan_html": scan_html,
        "takes_files": takes_files,
        "files": [_build_displayed_file(upload, is_anonymous=rubric.is_anonymous) for upload in uploads],
        "previous_url": previous
        and reverse("mark_part", args=[previous.attempt_id, previous.entry_id, rubric.part]),
    }


@require_GET
def download_student_data(request: AuthenticatedRequest, attempt_id: int, position: int) -> HttpResponseBase:
    """Send a marker the file that the student downloaded, under the same name, which their script reads."""
    _, attempt = permissions.get_student_attempt_or_404(request.user, attempt_id)
    item = get_object_or_404(attempt.items.select_related("entry"), position=position)
    return build_variant_download(get_displayed_problem(item.entry), item.variant, f"problem {position} data")


def _build_displayed_file(upload: Upload, *, is_anonymous: bool) -> DisplayedFile:
    name, url = upload.file.name, upload.get_absolute_url()
    if is_anonymous:
        name, url = build_anonymous_name(upload), f"{url}?anonymous"
    return DisplayedFile(name, url, upload.file.size, build_preview(upload.file))
