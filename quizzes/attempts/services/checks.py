"""Mark one homework problem before the attempt is submitted."""

from django.db import transaction

from engine.api import Verdict
from quizzes.attempts.queries.answers import get_saved_answers, is_same_answer
from quizzes.attempts.queries.release import get_check_limit
from quizzes.attempts.queries.visibility import HELP_PAUSED_MESSAGE, get_attempt_visibility, is_help_paused
from quizzes.attempts.services.saving import can_accept_answers, lock_attempt
from quizzes.banks.queries.compiled_problems import get_marking_problem, list_answerable_parts
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Attempt


@transaction.atomic
def check_problem(attempt: Attempt, position: int) -> None:
    """Record a check of the saved answers at `position` in `attempt`.

    No check is consumed if the answers are unchanged, blank or unreadable.
    """
    if is_help_paused(attempt):
        raise BusinessRuleError(HELP_PAUSED_MESSAGE)
    check_limit = get_check_limit(attempt.quiz) if get_attempt_visibility(attempt).problems else 0
    attempt = lock_attempt(attempt)
    item = attempt.items.select_related("entry").filter(position=position).first()
    if not (item and check_limit and can_accept_answers(attempt)):
        raise BusinessRuleError("This problem cannot be checked.")
    problem, answers = get_marking_problem(item.entry), get_saved_answers(attempt)[position]
    if item.checks_used and all(
        is_same_answer(answers.get(part.name), item.checked_answers.get(part.name))
        for part in list_answerable_parts(problem)
    ):
        return
    if item.checks_used >= check_limit:
        raise BusinessRuleError(
            f"You have used all your checks on problem {position}. Your answers are saved."
        )
    verdicts = {mark.verdict for mark in problem.mark_answers([item.variant], [answers])[0].values()}
    if Verdict.UNREADABLE in verdicts:
        raise BusinessRuleError(f"An answer in problem {position} could not be read. No check was used.")
    if verdicts <= {Verdict.BLANK, Verdict.FOR_STAFF}:
        raise BusinessRuleError(f"Problem {position} has no answer to check yet. No check was used.")
    item.checks_used, item.checked_answers = item.checks_used + 1, answers
    item.save(update_fields=["checks_used", "checked_answers"])
