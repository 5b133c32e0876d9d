"""Open a hint that costs points."""

from django.db import transaction

from quizzes.attempts.queries.hints import get_hint_cost
from quizzes.attempts.queries.visibility import HELP_PAUSED_MESSAGE, get_attempt_visibility, is_help_paused
from quizzes.attempts.services.saving import can_accept_answers, lock_attempt
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Attempt


@transaction.atomic
def open_hint(attempt: Attempt, position: int, part_name: str, index: int, shown_cost: int) -> None:
    """Record that hint `index` of `part_name` at `position` is open, for `shown_cost` percent. Idempotent."""
    quiz = attempt.quiz
    if is_help_paused(attempt):
        raise BusinessRuleError(HELP_PAUSED_MESSAGE)
    has_hints = quiz.hints and get_attempt_visibility(attempt).problems
    attempt = lock_attempt(attempt)
    item = attempt.items.select_related("entry").filter(position=position).first()
    if not (item and has_hints and can_accept_answers(attempt)):
        raise BusinessRuleError("That hint is not available.")
    costs = item.hint_costs.setdefault(part_name, [])
    if index < len(costs):
        return
    questions = get_displayed_problem(item.entry).render_statement(item.variant).questions
    question = next((question for question in questions if question.part.name == part_name), None)
    if not (question and index == len(costs) < len(question.hints_html)):
        raise BusinessRuleError("That hint is not available.")
    if (cost := get_hint_cost(quiz, question.part)) > shown_cost:
        raise BusinessRuleError(f"Hints now cost {cost}%, so that one was not opened.")
    costs.append(cost)
    item.save(update_fields=["hint_costs"])
