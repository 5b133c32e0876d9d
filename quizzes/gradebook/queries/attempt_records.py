"""Attempts with their marks per part, as plain records."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from quizzes.attempts.queries.practice_availability import list_running_exams
from quizzes.attempts.queries.visibility import get_visibility, get_visible_answers
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.gradebook.queries.hundredths import from_hundredths
from quizzes.gradebook.queries.marks import PartMark, compute_part_maxima, get_marks_by_attempt
from quizzes.gradebook.queries.scores import compute_effective_scores, get_entries_by_id
from quizzes.models import Attempt, AttemptItem, Enrollment, Quiz

JsonRecord = dict[str, Any]

UNMARKED = {"points": None, "verdict": None, "mistake": None, "overridden": False, "comment": ""}


def build_attempt_records(
    actor: Enrollment, quizzes: Sequence[Quiz], attempts: Sequence[Attempt]
) -> list[JsonRecord]:
    """Return a record for each of `attempts`, limited to what `actor` may see.

    Load `quizzes` with `load_quiz_snapshots`, and select `enrollment` with `attempts`.
    """
    quiz_ids = {attempt.quiz_id for attempt in attempts}
    by_id = {quiz.pk: quiz for quiz in quizzes if quiz.pk in quiz_ids}
    for attempt in attempts:
        attempt.quiz = by_id[attempt.quiz_id]
    exams = [] if actor.is_staff else list_running_exams(actor)
    visibility = {pk: get_visibility(actor, quiz, exams=exams) for pk, quiz in by_id.items()}
    visible_quiz_ids = {pk for pk in by_id if visibility[pk].marks}
    students = Enrollment.objects.filter(pk__in={attempt.enrollment_id for attempt in attempts})
    scores = compute_effective_scores(list(by_id.values()), students).values()
    attempt_scores = {record.attempt_id: record for score in scores for record in score.attempts}

    entries = get_entries_by_id(list(by_id.values()))
    visible_attempts = {
        record.pk: record for record in attempts if not record.is_open and visibility[record.quiz_id].answers
    }
    submitted_items = AttemptItem.objects.filter(attempt__in=visible_attempts)
    items = list(
        submitted_items.only("attempt", "entry", "position", "answers").order_by("attempt", "position")
    )
    for item in items:
        item.entry, attempt = entries[item.entry_id], visible_attempts[item.attempt_id]
        item.answers = get_visible_answers(attempt, item, visibility[attempt.quiz_id])
    marks = get_marks_by_attempt(
        [attempt for attempt in attempts if attempt.quiz_id in visible_quiz_ids], items
    )
    problems = defaultdict(list)
    for item in items:
        problems[item.attempt_id].append(
            _build_problem_record(item, marks.get(item.attempt_id, {}).get(item.position))
        )

    maxima = {pk: quiz.max_points for pk, quiz in by_id.items()}
    retry_items = AttemptItem.objects.filter(attempt__in=[row.pk for row in attempts if row.retry_number])
    retry_maxima = {
        pk: entries[entry_id].slot.worth for pk, entry_id in retry_items.values_list("attempt", "entry")
    }
    return [
        {
            "id": attempt.pk,
            "quiz_id": attempt.quiz_id,
            "quiz": attempt.quiz.title,
            "enrollment_id": attempt.enrollment_id,
            "username": attempt.enrollment.username or None,
            "number": attempt.number,
            "retry_number": attempt.retry_number,
            "retry_cost": attempt.retry_cost,
            "state": attempt.state,
            "started_at": attempt.started_at,
            "deadline": attempt.deadline,
            "submitted_at": attempt.submitted_at,
            "days_late": score.days_late if (score := attempt_scores.get(attempt.pk)) else 0,
            "withheld": attempt.quiz_id not in visible_quiz_ids,
            "points": score.points if score and attempt.quiz_id in visible_quiz_ids else None,
            "retry_gain": score.retry_gain if score and attempt.quiz_id in visible_quiz_ids else None,
            "max_points": retry_maxima.get(attempt.pk, maxima[attempt.quiz_id]),
            "problems": problems[attempt.pk],
        }
        for attempt in attempts
    ]


def _build_problem_record(item: AttemptItem, marks: dict[str, PartMark] | None) -> JsonRecord:
    problem, maxima = get_displayed_problem(item.entry), compute_part_maxima(item.entry)
    parts = [
        {
            "name": part.name,
            "label": part.label,
            "answer": item.answers.get(part.name, ""),
            "max_points": from_hundredths(maxima.get(part.name, 0)),
            **(_build_mark_record(marks[part.name]) if marks and part.name in marks else UNMARKED),
        }
        for part in problem.parts
    ]
    return {
        "position": item.position,
        "slot_id": item.entry.slot_id,
        "title": problem.spec.title,
        "parts": parts,
    }


def _build_mark_record(mark: PartMark) -> JsonRecord:
    return {
        "points": mark.points,
        "verdict": mark.verdict,
        "mistake": mark.mistake,
        "overridden": mark.override is not None,
        "comment": mark.comment,
    }
