"""Compare the acknowledgements that simulated students received with the database."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from benchmarks.browsers import SimulatedStudent
from quizzes.models import AnswerRevision, Attempt, AttemptItem, Grade, Quiz


def find_lost_answers(quiz: Quiz, students: Sequence[SimulatedStudent]) -> list[str]:
    """List acknowledged answers that are missing from the log at their revision or from the submission.

    The rows are read directly, so that a bug in the product's replay code cannot mask a loss.
    """
    logs, submitted_answers = defaultdict(list), defaultdict(dict)
    ids = [student.attempt_id for student in students]
    saves = AnswerRevision.objects.filter(attempt__in=ids, outcome=AnswerRevision.Outcome.COUNTED).order_by(
        "revision"
    )
    for pk, revision, changes in saves.values_list("attempt", "revision", "changes"):
        logs[pk].append((revision, changes))
    items = AttemptItem.objects.filter(attempt__quiz=quiz, attempt__in=ids)
    for pk, position, answers in items.values_list("attempt", "position", "answers"):
        submitted_answers[pk] |= {f"{position}.{part}": answer for part, answer in answers.items()}
    losses = []
    for student in students:
        for revision, changes in student.acknowledged:
            earlier = (
                saved for saved_revision, saved in logs[student.attempt_id] if saved_revision <= revision
            )
            stored = {name: answer for saved in earlier for name, answer in saved.items()}
            losses += [
                f"{student.username}: {name} is not in the log at revision {revision}"
                for name, answer in changes.items()
                if stored.get(name, _get_blank_value(answer)) != answer
            ]
        final = submitted_answers[student.attempt_id]
        losses += [
            f"{student.username}: {name} was not submitted as it was saved"
            for name in student.answers.keys() | final.keys()
            if final.get(name, _get_blank_value(student.answers.get(name))) != student.answers.get(name)
        ]
    return losses


def _get_blank_value(answer: object) -> object:
    """Return the blank value with the shape of `answer`. Blank answers are not stored."""
    return [""] * len(answer) if isinstance(answer, list) else ""


def find_grade_count_errors(quiz: Quiz, students: Sequence[SimulatedStudent]) -> list[str]:
    """List `students` who lack exactly one graded attempt.

    It must have a grade in the current edition, and at most one in any edition.
    """
    attempts = Attempt.objects.filter(quiz=quiz, enrollment__username__in=[s.username for s in students])
    attempts_by_user = defaultdict(list)
    for username, *attempt in attempts.values_list("enrollment__username", "pk", "state"):
        attempts_by_user[username].append(attempt)
    editions = defaultdict(Counter)
    for pk, edition in Grade.objects.filter(attempt__in=attempts).values_list("attempt", "edition"):
        editions[pk][edition] += 1
    current_edition = Quiz.objects.get(pk=quiz.pk).edition
    return [
        f"{student.username}: attempts {attempts_by_user[student.username]}, grades by edition {dict(grades)}"
        for student in students
        for grades in [editions[student.attempt_id]]
        if attempts_by_user[student.username] != [[student.attempt_id, Attempt.State.GRADED]]
        or current_edition not in grades
        or max(grades.values()) > 1
    ]
