"""Views in which staff decide what the scan reader could not: doubtful answers and unidentified pages."""

from itertools import groupby
from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET

from quizzes import permissions
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.scores import get_entries_by_id
from quizzes.models import Enrollment, Quiz, ScannedPage
from quizzes.paper_exams.forms import IdentifyPageForm
from quizzes.paper_exams.queries import get_review_queue, get_scannable_papers, get_unmatched_pages
from quizzes.paper_exams.readings import Doubt
from quizzes.paper_exams.scan_crops import render_block_crop
from quizzes.paper_exams.scanned_papers import BlockAnswer, ScannedPaper, load_scanned_papers
from quizzes.paper_exams.services import scans
from quizzes.paper_exams.tables import CellReader
from quizzes.web.error_reporting import report_form_errors
from quizzes.web.requests import AuthenticatedRequest

# Doubts about a whole page. Its boxes can be confirmed as empty all at once.
PAGE_DOUBTS = (Doubt.MISSING, Doubt.UNREAD)


class ReviewRow(NamedTuple):
    answer: BlockAnswer
    id: str
    reason: str
    help: str
    crop: str
    text: str
    error: str
    has_live_note: bool  # false for one letter of a sequence, which is not parsed alone


@require_GET
def start_review(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    return _redirect_to_next(*permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF))


def review_paper(request: AuthenticatedRequest, quiz_id: int, attempt_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    attempt = get_object_or_404(get_scannable_papers(actor, quiz).select_related("enrollment"), pk=attempt_id)
    if attempt.enrollment.is_staff:
        return redirect("assign_spare_paper", quiz.pk, attempt.pk)
    [paper] = load_scanned_papers([attempt], CellReader(get_entries_by_id([quiz])))
    if not paper.pages:
        return redirect("enter_paper", quiz.pk, attempt.pk)
    errors, message = {}, ""
    if request.method == "POST":
        try:
            if not (errors := _apply_decision(request, actor, paper)):
                is_waiting = get_review_queue(actor, quiz).filter(pk=attempt.pk).exists()
                return redirect(request.path) if is_waiting else _redirect_to_next(actor, quiz, attempt.pk)
        except BusinessRuleError as error:
            message = str(error)
    rows = [_build_row(request, paper, answer, errors) for answer in paper.answers if answer.doubt]
    queue = get_review_queue(actor, quiz)
    context = {
        "actor": actor,
        "quiz": quiz,
        "attempt": attempt,
        "paper": paper,
        "sheets": [
            _build_sheet(request, label, list(group))
            for label, group in groupby(rows, lambda row: row.answer.block.page)
        ],
        "error": message or (errors and f"Not saved yet: look again at {', '.join(errors)}."),
        "waiting_count": queue.count(),
        "next_paper": queue.filter(pk__gt=attempt.pk).first() or queue.exclude(pk=attempt.pk).first(),
        "read_url": reverse("read_paper_answer", args=[quiz.pk, attempt.pk]),
        "saved_attempt_id": request.session.pop("reviewed_paper", None),
    }
    return render(request, "paper_exams/review.html", context)


def _apply_decision(request: AuthenticatedRequest, actor: Enrollment, paper: ScannedPaper) -> dict[str, str]:
    """Apply the posted decision on `paper`. Return errors by block name or column, if it stores nothing."""
    attempt, data = paper.attempt, request.POST
    if data.get("revision") != paper.version:
        raise BusinessRuleError(
            "This paper has changed meanwhile, and is shown as it is now. Check it again."
        )
    if data.get("keep", "").isdecimal():
        scans.keep_page(actor, attempt, int(data["keep"][:18]))
    elif "discard" in data:
        scans.discard_paper_scans(actor, attempt, [page.pk for page in paper.all_pages])
    elif "unused" in data:
        scans.set_blank_papers_unused(actor, attempt.quiz, attempt.quiz.papers.filter(pk=attempt.pk))
    else:
        doubts = [answer for answer in paper.answers if answer.doubt]
        texts = {answer.block.name: data.get(answer.block.name, "") for answer in doubts}
        undecided = {
            answer.block.name: "Type the answer, - if there is none, or ? if it is illegible."
            for answer in doubts
            if not texts[answer.block.name].strip() and answer.block.page not in data.getlist("empty")
        }
        if errors := undecided or scans.store_reviewed_paper(actor, paper, texts):
            return errors
        messages.success(request, f"Saved paper {attempt.paper_code}, of {attempt.enrollment}.")
        request.session["reviewed_paper"] = attempt.pk  # tells the browser to delete its draft
    return {}


def _build_row(
    request: AuthenticatedRequest, paper: ScannedPaper, answer: BlockAnswer, errors: dict[str, str]
) -> ReviewRow:
    block, page = answer.block, answer.page
    field = paper.fields[block.column]
    reason = Doubt(answer.doubt).label
    if answer.doubt == Doubt.DIFFERENT:
        reason += f" The scan says {answer.text or 'nothing'}."
    stored_text = "" if paper.attempt.is_printed else paper.get_entered_text(block) or "-"
    return ReviewRow(
        answer,
        f"a{block.column}-{block.element}",
        "" if answer.doubt in PAGE_DOUBTS else reason,
        "One letter" if block.element and field.options else paper.reader.get_help(field),
        render_block_crop(page, block) if page and page.is_aligned else "",
        request.POST.get(block.name, stored_text),
        errors.get(block.name) or errors.get(block.column, ""),
        not (block.element and field.options),
    )


def _build_sheet(request: AuthenticatedRequest, label: str, rows: list[ReviewRow]) -> dict[str, Any]:
    answer = rows[0].answer
    doubt = Doubt(answer.doubt).label if answer.doubt in PAGE_DOUBTS else ""
    return {
        "label": label,
        "doubt": doubt,
        "page": answer.page,
        "rows": rows,
        "is_confirmed_empty": label in request.POST.getlist("empty"),
    }


def identify_page(request: AuthenticatedRequest, quiz_id: int, page_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    unmatched = get_unmatched_pages(actor, quiz)
    uploaded_pages = ScannedPage.objects.filter(upload__in=permissions.get_visible_scan_uploads(actor, quiz))
    page = get_object_or_404(uploaded_pages.select_related("upload"), pk=page_id)
    if page.status != ScannedPage.Status.UNMATCHED:
        messages.info(request, "That page has been dealt with.")
        return _redirect_to_next(actor, quiz)
    is_identifying = request.method == "POST" and "discard" not in request.POST
    form = IdentifyPageForm(get_scannable_papers(actor, quiz), request.POST if is_identifying else None)
    if "discard" in request.POST:
        scope = {"upload": page.upload} if request.POST["discard"] == "file" else {"pk": page.pk}
        scans.discard_unmatched_pages(unmatched.filter(**scope))
        return _redirect_to_next(actor, quiz)
    if form.is_valid():
        with report_form_errors(form):
            scans.identify_page(actor, page, *form.cleaned_data["page"])
            return _redirect_to_next(actor, quiz)
    context = {
        "actor": actor,
        "quiz": quiz,
        "scanned_page": page,
        "form": form,
        "unmatched_count": unmatched.count(),
        "file_count": unmatched.filter(upload=page.upload).count(),
    }
    return render(request, "paper_exams/identify.html", context)


def _redirect_to_next(actor: Enrollment, quiz: Quiz, after_attempt_id: int = 0) -> HttpResponse:
    """Unidentified pages come first, because each may be a page that a paper lacks."""
    if not after_attempt_id and (page := get_unmatched_pages(actor, quiz).first()):
        return redirect("identify_scanned_page", quiz.pk, page.pk)
    if attempt := get_review_queue(actor, quiz).filter(pk__gt=after_attempt_id).first():
        return redirect("review_scanned_paper", quiz.pk, attempt.pk)
    return redirect("scans", quiz.pk)
