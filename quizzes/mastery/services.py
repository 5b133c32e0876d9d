"""Set the skills of a mastery assignment, assign its exercises, and record credit.

Credit is stored as graded attempts without items: one each time that a skill is reached, with the points
of all skills reached so far. The best counts, so the score calculation treats it like any other quiz.
"""

from collections.abc import Sequence
from decimal import Decimal
from random import SystemRandom

from django.db import transaction
from django.db.models import Max, Sum
from django.utils import timezone

from engine.api import SKILLS, Answers, MasteryLevel
from quizzes.accounts.services import audit
from quizzes.assignments.services.slots import prepare_slot_changes
from quizzes.attempts.queries.policy import AttemptPolicy, get_attempt_policy
from quizzes.attempts.queries.practice_availability import get_available_problems, get_exercise_problem
from quizzes.db.locks import lock_row, lock_shared
from quizzes.exceptions import BusinessRuleError
from quizzes.mastery.queries import compute_credited_result, has_reached_level, select_mastery_problems
from quizzes.models import Attempt, Enrollment, Exercise, Grade, Quiz, SkillProgress, Slot
from quizzes.practice import services as practice

_random = SystemRandom()


@transaction.atomic
def set_skills(actor: Enrollment, quiz: Quiz, skills: Sequence[str], points: Decimal) -> None:
    """Replace the skills of `quiz` with `skills`, each worth `points`."""
    if not quiz.is_mastery:
        raise BusinessRuleError("Only a mastery assignment has skills.")
    available = get_available_problems(actor)
    for skill in skills:
        if not select_mastery_problems(actor.course, available, skill):
            raise BusinessRuleError(
                f"“{SKILLS[skill].label}” has no problem whose answers change from one try to the next, "
                "so it cannot earn credit. Choose another skill, or offer a problem of your own for practice."
            )
    prepare_slot_changes(quiz)
    quiz.slots.all().delete()
    ordered_skills = [skill for skill in SKILLS if skill in skills]
    Slot.objects.bulk_create(
        Slot(quiz=quiz, position=position, skill=skill, points=points)
        for position, skill in enumerate(ordered_skills, 1)
    )
    labels = "; ".join(SKILLS[skill].label for skill in ordered_skills)
    audit.record_event(actor, f"Set the skills, at {float(points):g} points each: {labels}.", quiz=quiz)


def start_mastery_exercise(quiz: Quiz, student: Enrollment, skill: str) -> Exercise:
    """Return the unfinished exercise of `student` in `skill` for `quiz`, or create one.

    Only marking finishes an exercise, so neither a reload nor a second tab gives a choice of problems.
    """
    practice.reject_during_exam(student)
    if not (problems := select_mastery_problems(student.course, get_available_problems(student), skill)):
        raise BusinessRuleError("There is no problem in that skill just now. Tell your instructor.")
    slug = _random.choice(list(problems))
    exercise = practice.build_exercise(student, skill, slug, problems[slug], quiz=quiz)
    with transaction.atomic():
        policy = _lock_open_assignment(quiz, student)
        if _get_progress(quiz, student, skill).reached_at:
            raise BusinessRuleError("You have reached the level in that skill already.")
        if not quiz.attempts.filter(enrollment=student).exists():
            # It makes the score "In progress", and the expiry sweep grades it 0 if no skill is reached.
            Attempt.objects.create(quiz=quiz, enrollment=student, number=1, deadline=policy.closes_at)
        return practice.store_exercise(exercise)


def mark_mastery_exercise(exercise: Exercise, answers: Answers, *, allow_blanks: bool = False) -> None:
    """Mark `exercise` and add its result to the student's level, in one transaction. Idempotent."""
    quiz, student = exercise.quiz, exercise.enrollment
    assert quiz, f"exercise {exercise.pk} belongs to no assignment"
    if (marks := practice.grade_exercise(exercise, answers, allow_blanks=allow_blanks)) is None:
        return
    result = compute_credited_result(get_exercise_problem(exercise), exercise.skill, marks)
    with transaction.atomic():
        _lock_open_assignment(quiz, student)
        if not practice.store_exercise_marks(exercise, answers, marks):
            return
        progress = _get_progress(quiz, student, exercise.skill)
        if progress.reached_at is None:
            level = MasteryLevel(progress.mean, progress.problem_count).add_result(result)
            progress.mean, progress.problem_count = level
            progress.reached_at = timezone.now() if has_reached_level(quiz, level) else None
            progress.save()
            if progress.reached_at:
                _store_credit(quiz, student)
    practice.refresh_mastery(student)


def _lock_open_assignment(quiz: Quiz, student: Enrollment) -> AttemptPolicy:
    """Lock out changes to `quiz` and other requests of `student`. Raise if it is not open to them."""
    if not lock_shared(Quiz, id=quiz.pk, published=True):
        raise BusinessRuleError("This assignment is no longer published.")
    lock_row(Enrollment, student.pk)
    quiz.refresh_from_db()
    policy = get_attempt_policy(quiz, student)
    if denial_reason := policy.get_start_denial_reason(timezone.now(), used_attempt_count=0):
        raise BusinessRuleError(denial_reason)
    return policy


def _get_progress(quiz: Quiz, student: Enrollment, skill: str) -> SkillProgress:
    """Return the stored progress of `student` in `skill`, or an unsaved row."""
    if not (slot := quiz.slots.filter(skill=skill).first()):
        raise BusinessRuleError("That skill is not part of this assignment.")
    return slot.skill_progress.filter(enrollment=student).first() or SkillProgress(
        slot=slot, enrollment=student
    )


def _store_credit(quiz: Quiz, student: Enrollment) -> None:
    attempts = quiz.attempts.filter(enrollment=student)
    # The lock stops the expiry sweep from submitting it concurrently.
    attempt = attempts.filter(state=Attempt.State.OPEN).select_for_update(no_key=True).first() or Attempt(
        quiz=quiz, enrollment=student, number=attempts.aggregate(last=Max("number", default=0))["last"] + 1
    )
    attempt.state, attempt.ending = Attempt.State.GRADED, Attempt.Ending.STUDENT
    attempt.submitted_at = timezone.now()
    attempt.save()
    reached = student.skill_progress.filter(slot__quiz=quiz, reached_at__isnull=False)
    points = reached.aggregate(total=Sum("slot__points"))["total"]
    Grade.objects.create(attempt=attempt, edition=quiz.edition, points=points, marks={})
