"""Views that look up a paper by code and enter its answers."""

from collections.abc import Mapping
from itertools import chain, groupby, islice, repeat
from operator import attrgetter
from typing import NamedTuple

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Count, Q
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET

from engine.api import Answer
from quizzes import permissions
from quizzes.accounts.queries.search import search_people
from quizzes.attempts.queries.answers import is_blank, to_answer_list
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.scores import get_entries_by_id, get_score_decision
from quizzes.models import Attempt, AttemptItem, Enrollment, Quiz
from quizzes.paper_exams.forms import PaperEntryForm
from quizzes.paper_exams.queries import (
    AnswerField,
    get_papers,
    get_spare_papers,
    load_answer_fields,
    load_entered_answers,
    normalize_code,
)
from quizzes.paper_exams.services.paper_entry import PaperUpdate, submit_paper
from quizzes.paper_exams.tables import CellError, CellReader, format_answer_cell
from quizzes.web.cards import AnswerInput
from quizzes.web.requests import AuthenticatedRequest

MAX_MATCHES_SHOWN = 10
MAX_RECENT_SHOWN = 5


class PaperEntryRow(NamedTuple):
    answer_field: AnswerField
    label: str
    help: str
    boxes: list[AnswerInput]
    width: int  # boxes per row, as printed
    conflicting_answer: str | None  # the concurrently stored answer, if it differs


@require_GET
def find_paper(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    students = permissions.get_visible_students(actor)
    papers, query = get_papers(quiz, students).select_related("enrollment"), request.GET.get("code", "")[:100]
    matches: list[Attempt] = []
    if query.strip():
        if paper := papers.filter(paper_code=normalize_code(query)).first():
            return redirect("enter_paper", quiz.pk, paper.pk)
        if spare := get_spare_papers(quiz).filter(paper_code=normalize_code(query)).first():
            return redirect("assign_spare_paper", quiz.pk, spare.pk)
        matches = list(papers.filter(enrollment__in=search_people(students, query))[:MAX_MATCHES_SHOWN])
    context = {
        "actor": actor,
        "quiz": quiz,
        "query": query.strip(),
        "matches": matches,
        "counts": papers.aggregate(
            all=Count("pk"), entered=Count("pk", filter=~Q(state=Attempt.State.PRINTED))
        ),
        "recent": papers.exclude(state=Attempt.State.PRINTED).order_by("-saved_at")[:MAX_RECENT_SHOWN],
        "saved_attempt_id": request.session.pop("entered_paper", None),
    }
    return render(request, "paper_exams/find.html", context)


def edit_paper_answers(request: AuthenticatedRequest, quiz_id: int, attempt_id: int) -> HttpResponse:
    actor, quiz, attempt = _get_paper_or_404(request, quiz_id, attempt_id)
    answer_fields, entered = (
        load_answer_fields([attempt.pk]).get(attempt.pk),
        load_entered_answers([attempt.pk])[attempt.pk],
    )
    reader, error, has_conflict = CellReader(get_entries_by_id([quiz])), "", False
    items = {item.position: item for item in attempt.items.select_related("entry")}
    if answer_fields is None or not items:
        raise Attempt.DoesNotExist(f"paper {attempt.pk} was discarded during the request")
    submitted_answers = stored = {
        answer_field.column: _format_input_value(answer_field, entered.get(answer_field.field))
        for answer_field in answer_fields
    }
    if request.method == "POST":
        form = PaperEntryForm(request.POST, answer_fields)
        if not form.is_valid():
            raise BadRequest
        submitted_answers, revision = form.submitted_answers, form.cleaned_data["revision"]
        changes, cell_errors = reader.diff_answers(
            [(answer_field, submitted_answers[answer_field.column]) for answer_field in answer_fields],
            entered,
        )
        has_conflict = revision != attempt.revision and bool(changes or cell_errors)
        try:
            if has_conflict:
                raise BusinessRuleError(
                    "Other answers were entered meanwhile, and are shown. Save again to replace them."
                )
            if cell_errors:
                raise BusinessRuleError(f"Not saved yet: look again at {', '.join(cell_errors)}.")
            if all(map(is_blank, submitted_answers.values())):
                raise BusinessRuleError(
                    "Nothing is typed. If the paper was handed in blank, type - in any box."
                )
            submit_paper(actor, attempt, PaperUpdate(revision, changes))
        except BusinessRuleError as exception:
            error = str(exception)
        else:
            messages.success(request, f"Saved paper {attempt.paper_code}, of {attempt.enrollment}.")
            request.session["entered_paper"] = attempt.pk  # tells the browser to delete its draft
            return redirect("find_paper", quiz.pk)
    problems = [
        (
            position,
            *_build_entry_rows(
                items[position],
                list(item_fields),
                reader,
                submitted_answers,
                stored if has_conflict else submitted_answers,
            ),
        )
        for position, item_fields in groupby(answer_fields, attrgetter("position"))
    ]
    context = {
        "actor": actor,
        "quiz": quiz,
        "attempt": attempt,
        "problems": problems,
        "error": error,
        "score_decision": get_score_decision(attempt),
        "has_online_attempt": quiz.attempts.filter(enrollment=attempt.enrollment, paper_code="").exists(),
        "read_url": reverse("read_paper_answer", args=[quiz.pk, attempt.pk]),
    }
    return render(request, "paper_exams/enter.html", context)


@require_GET
def parse_answer(request: AuthenticatedRequest, quiz_id: int, attempt_id: int) -> HttpResponse:
    _, quiz, attempt = _get_paper_or_404(request, quiz_id, attempt_id)
    by_column = {
        answer_field.column: answer_field
        for answer_field in load_answer_fields([attempt.pk]).get(attempt.pk, [])
    }
    if (answer_field := by_column.get(request.GET.get("part", ""))) is None:
        raise Http404
    box = _build_box(CellReader(get_entries_by_id([quiz])), answer_field, "", request.GET.get("text", ""))
    return JsonResponse({"note": box.note, "unreadable": box.is_unreadable})


def _get_paper_or_404(
    request: AuthenticatedRequest, quiz_id: int, attempt_id: int
) -> tuple[Enrollment, Quiz, Attempt]:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    papers = get_papers(quiz, permissions.get_visible_students(actor)).select_related("enrollment__section")
    return actor, quiz, get_object_or_404(papers, pk=attempt_id)


def _format_input_value(answer_field: AnswerField, answer: Answer | None) -> Answer:
    if answer_field.answer_type.has_entry_box_per_field:
        return to_answer_list(answer) or [""] * answer_field.size
    return format_answer_cell(answer_field, answer)


def _build_entry_rows(
    item: AttemptItem,
    answer_fields: list[AnswerField],
    reader: CellReader,
    submitted_answers: Mapping[str, Answer],
    stored_answers: Mapping[str, Answer],
) -> tuple[str, list[PaperEntryRow]]:
    problem, lines = get_displayed_problem(item.entry), []
    for answer_field, question in zip(
        answer_fields, problem.render_statement(item.variant).questions, strict=True
    ):
        submitted, stored_answer = submitted_answers[answer_field.column], stored_answers[answer_field.column]
        entry_box_count = answer_field.size if answer_field.answer_type.has_entry_box_per_field else 1
        texts = islice(chain(to_answer_list(submitted), repeat("")), entry_box_count)
        boxes = [
            _build_box(reader, answer_field, f"a{answer_field.column}-{index}", text)
            for index, text in enumerate(texts, 1)
        ]
        conflicting_answer = None if stored_answer == submitted else "; ".join(to_answer_list(stored_answer))
        lines.append(
            PaperEntryRow(
                answer_field,
                question.part.label,
                reader.get_help(answer_field),
                boxes,
                len(question.columns),
                conflicting_answer,
            )
        )
    return problem.spec.title, lines


def _build_box(reader: CellReader, answer_field: AnswerField, html_id: str, text: str) -> AnswerInput:
    try:
        return AnswerInput(html_id, text, reader.describe_box(answer_field, text))
    except CellError as error:
        return AnswerInput(html_id, text, str(error), is_unreadable=True)
