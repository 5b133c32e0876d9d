"""Propagate a saved problem version to its author's quizzes."""

from django.db import transaction

from quizzes import permissions
from quizzes.assignments.services import slots
from quizzes.banks.queries.versions import list_editable_quizzes, list_quizzes_using
from quizzes.models import Problem, Quiz, SlotProblem, User


@transaction.atomic
def propagate_to_quizzes(user: User, problem: Problem, origin_quiz: Quiz | None = None) -> list[Quiz]:
    """Update the draft quizzes of `user` to the latest version of `problem`. Return the changed quizzes.

    `origin_quiz`, the quiz that the editor was opened from, is updated even if published, and gains
    `problem` if it lacks it. Other published quizzes, and any that a student has started, keep their
    version.
    """
    changed = []
    outdated_entries = SlotProblem.objects.filter(
        version__problem=problem, retired=False, slot__quiz__in=list_editable_quizzes(user)
    ).exclude(version=problem.current)
    for entry in outdated_entries.select_related("slot__quiz", "version"):
        quiz, entry.version.problem = entry.slot.quiz, problem
        if quiz == origin_quiz or not quiz.published:
            slots.upgrade_to_latest_version(permissions.get_enrollment_or_404(user, quiz.course_id), entry)
            changed.append(quiz)
    if origin_quiz and not list_quizzes_using(problem).contains(origin_quiz):
        slots.add_problems(
            permissions.get_enrollment_or_404(user, origin_quiz.course_id), origin_quiz, [problem]
        )
        changed.append(origin_quiz)
    return list(dict.fromkeys(changed))
