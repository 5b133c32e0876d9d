"""Object-level authorization: the only module that defines what each role may access.

An object outside the user's courses raises 404, so ids reveal nothing. A course member without the required
role gets 403.
"""

from collections.abc import Collection

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from quizzes.db.compiled_queries import fetch_or_404
from quizzes.models import (
    AnswerSheet,
    Attempt,
    AttemptItem,
    AuditEntry,
    Bank,
    Course,
    Enrollment,
    Exercise,
    Job,
    Override,
    Problem,
    Quiz,
    Role,
    ScanUpload,
    Token,
    User,
)

MEMBERS = frozenset(Role)
STAFF = frozenset({Role.INSTRUCTOR, Role.ASSISTANT})
INSTRUCTORS = frozenset({Role.INSTRUCTOR})
STUDENTS = frozenset({Role.STUDENT})


def filter_active_enrollments(user: User) -> QuerySet[Enrollment]:
    return Enrollment.objects.filter(user=user, dropped=False).select_related("course")


def get_enrollment_or_404(user: User, course_id: int, roles: Collection[Role] = MEMBERS) -> Enrollment:
    """Return the enrollment of `user` in `course_id`, with its course. Its role must be in `roles`."""
    actor = fetch_or_404(_select_enrollment, user, course_id)
    if actor.role not in roles:
        raise PermissionDenied
    return actor


def _select_enrollment(user: User, course_id: int) -> QuerySet[Enrollment]:
    return filter_active_enrollments(user).filter(course=course_id)


def get_visible_quizzes(actor: Enrollment) -> QuerySet[Quiz]:
    quizzes = actor.course.quizzes.all()
    return quizzes if actor.is_staff else quizzes.filter(published=True)


def get_quiz_or_404(user: User, quiz_id: int, roles: Collection[Role] = MEMBERS) -> tuple[Enrollment, Quiz]:
    quiz = fetch_or_404(_select_quiz, quiz_id)
    actor = get_enrollment_or_404(user, quiz.course_id, roles)
    if not (quiz.published or actor.is_staff):
        raise Http404
    quiz.course = actor.course
    return actor, quiz


def _select_quiz(quiz_id: int) -> QuerySet[Quiz]:
    return Quiz.objects.filter(pk=quiz_id)


def get_visible_students(actor: Enrollment, *, with_dropped: bool = False) -> QuerySet[Enrollment]:
    """Return the students that `actor` may see: itself, its assisted sections, or the whole course."""
    students = actor.course.enrollments.filter(role=Role.STUDENT)
    if not with_dropped:
        students = students.filter(dropped=False)
    if actor.role == Role.STUDENT:
        return students.filter(pk=actor.pk)
    if actor.role == Role.ASSISTANT and (sections := list(actor.assisted_sections.all())):
        return students.filter(section__in=sections)
    return students


def get_student_or_404(
    user: User, enrollment_id: int, roles: Collection[Role] = STAFF
) -> tuple[Enrollment, Enrollment]:
    """Return the enrollment of `user`, and the student `enrollment_id` that it may see."""
    course_id = get_object_or_404(Enrollment, pk=enrollment_id).course_id
    actor = get_enrollment_or_404(user, course_id, roles)
    return actor, get_object_or_404(get_visible_students(actor, with_dropped=True), pk=enrollment_id)


def select_user_attempt(user: User, attempt_id: int) -> QuerySet[Attempt]:
    """Select the attempt `attempt_id` if `user` owns it. A paper is hidden until its answers are entered."""
    attempts = Attempt.objects.filter(pk=attempt_id, enrollment__user=user, enrollment__dropped=False)
    return attempts.exclude(state=Attempt.State.PRINTED)


def get_user_attempt_or_404(user: User, attempt_id: int) -> Attempt:
    return fetch_or_404(_select_user_attempt_with_course, user, attempt_id)


def _select_user_attempt_with_course(user: User, attempt_id: int) -> QuerySet[Attempt]:
    return select_user_attempt(user, attempt_id).select_related("enrollment", "quiz__course")


def get_user_item_or_404(user: User, attempt_id: int, position: int) -> AttemptItem:
    """Return the item at `position` in an attempt of `user`, with only its entry and variant loaded."""
    return fetch_or_404(_select_user_item, user, attempt_id, position)


def _select_user_item(user: User, attempt_id: int, position: int) -> QuerySet[AttemptItem]:
    items = AttemptItem.objects.filter(attempt__in=select_user_attempt(user, attempt_id), position=position)
    return items.select_related("entry").only("entry", "variant")


def get_student_attempt_or_404(
    user: User, attempt_id: int, roles: Collection[Role] = STAFF
) -> tuple[Enrollment, Attempt]:
    """Return the enrollment of `user`, and the attempt `attempt_id` of a student that it may see."""
    attempt = get_object_or_404(Attempt.objects.select_related("enrollment", "quiz__course"), pk=attempt_id)
    actor, _ = get_student_or_404(user, attempt.enrollment_id, roles)
    return actor, attempt


def get_user_tokens(user: User) -> QuerySet[Token]:
    return Token.objects.filter(user=user)


def get_exercise_or_404(user: User, course_id: int, exercise_id: int) -> Exercise:
    exercises = Exercise.objects.filter(
        enrollment__in=filter_active_enrollments(user).filter(course=course_id)
    )
    return get_object_or_404(exercises.select_related("enrollment__course"), pk=exercise_id)


def require_teacher(user: User) -> None:
    if not user.teaches:
        raise PermissionDenied


def require_administrator(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied


def get_visible_banks(user: User) -> QuerySet[Bank]:
    return Bank.objects.filter(Q(owner=user) | Q(pk__in=user.shared_banks.values("pk")))


def get_bank_or_404(user: User, bank_id: int, *, as_owner: bool = False) -> Bank:
    bank = get_object_or_404(get_visible_banks(user), pk=bank_id)
    if as_owner and bank.owner_id != user.pk:
        raise PermissionDenied
    return bank


def get_visible_problems(user: User) -> QuerySet[Problem]:
    return Problem.objects.filter(bank__in=get_visible_banks(user))


def get_problem_or_404(user: User, problem_id: int) -> Problem:
    return get_object_or_404(get_visible_problems(user).select_related("bank", "latest"), pk=problem_id)


def get_visible_jobs(actor: Enrollment) -> QuerySet[Job]:
    jobs = actor.course.jobs.filter(parent=None)
    return jobs if actor.is_instructor else jobs.filter(started_by=actor.user)


def get_job_or_404(user: User, job_id: int) -> tuple[Enrollment, Job]:
    course_id = get_object_or_404(Course, jobs=job_id).pk
    actor = get_enrollment_or_404(user, course_id, STAFF)
    return actor, get_object_or_404(get_visible_jobs(actor), pk=job_id)


def get_user_job_or_404(user: User, job_id: int, kind: str) -> Job:
    """Return a job that belongs to no course. Only the user who started it may see it."""
    return get_object_or_404(Job.objects.defer("payload"), pk=job_id, kind=kind, started_by=user)


def get_visible_sheets(actor: Enrollment, quiz: Quiz) -> QuerySet[AnswerSheet]:
    sheets = quiz.answer_sheets.defer("content")
    return sheets if actor.is_instructor else sheets.filter(author=actor.user)


def get_visible_scan_uploads(actor: Enrollment, quiz: Quiz) -> QuerySet[ScanUpload]:
    return quiz.scan_uploads.all() if actor.is_instructor else quiz.scan_uploads.filter(author=actor.user)


def get_override_or_404(user: User, override_id: int) -> tuple[Enrollment, Override]:
    """Return the enrollment of `user`, and the override. A whole-score override needs an instructor."""
    override = get_object_or_404(Override.objects.select_related("item__attempt"), pk=override_id)
    actor, _ = get_student_or_404(user, override.enrollment_id, STAFF if override.item else INSTRUCTORS)
    return actor, override


def get_visible_audit_entries(actor: Enrollment) -> QuerySet[AuditEntry]:
    entries = actor.course.audit_entries.all()
    if actor.is_instructor:
        return entries
    return entries.filter(
        Q(enrollment__in=get_visible_students(actor, with_dropped=True)) | Q(actor=actor.user)
    )


def get_member_or_404(user: User, enrollment_id: int) -> tuple[Enrollment, Enrollment]:
    """Return the instructor enrollment of `user`, and the enrollment `enrollment_id` in that course."""
    member = get_object_or_404(Enrollment.objects.select_related("user"), pk=enrollment_id)
    return get_enrollment_or_404(user, member.course_id, INSTRUCTORS), member
