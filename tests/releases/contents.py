"""Run inside an installation, through `leastwise shell`: seed the database and print its contents."""

import json
from decimal import Decimal

from django.apps import apps

from quizzes.accounts.services.tokens import create_token
from quizzes.attempts.queries.answers import build_field_name, get_saved_answers
from quizzes.attempts.services.grading import list_quiz_entries, mark_attempts
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.attempts.services.saving import SaveOrigin, save_answers
from quizzes.files.services import store_file
from quizzes.gradebook.queries.scores import compute_effective_scores
from quizzes.gradebook.services.overrides import excuse_student, override_part, override_total
from quizzes.lab.services import set_exemption
from quizzes.models import Attempt, AttemptItem, Enrollment, LtiKey, LtiPlatform, Quiz, Role
from quizzes.operations.backups import EXCLUDED_TABLES
from quizzes.operations.demo.course import CLASSMATES, build_sample_course
from quizzes.paper_exams.services.papers import create_papers
from quizzes.paper_exams.services.printouts import fix_sheet_layouts
from quizzes.paper_exams.services.scans import store_clear_papers
from quizzes.regrades.services.regrades import create_regrade
from tests import factories

SPECIAL_CHARACTERS = "½ \x00 \\N \t\r\n 'x\" 🙂"


def seed_database():
    """Create a small course with each kind of override and an open attempt."""
    build_sample_course(CLASSMATES[:2])
    instructor = Enrollment.objects.get(role=Role.INSTRUCTOR)
    first, second, third = Enrollment.objects.filter(role=Role.STUDENT).order_by("pk")
    quiz = factories.make_quiz(instructor, title="Über “quiz”", max_attempts=None)
    attempt = factories.create_graded_attempt(
        quiz, first, factories.CORRECT_ANSWERS | {"sse": "2,9", "slope": SPECIAL_CHARACTERS}
    )
    create_regrade(instructor, quiz, apply=True)
    factories.run_jobs()
    quiz.refresh_from_db()
    override_part(instructor, attempt.items.get(), "sse", Decimal("0.25"), reason="Line\tone\nand two \\N")
    override_total(instructor, quiz, second, Decimal("3.10"), "Sat on paper")
    excuse_student(instructor, quiz, third, "Ill")
    create_token(instructor.user, "Weekly report", read_only=True)
    connect_to_lms(quiz, first)
    scan_paper(instructor, second)
    unfinished = start_attempt(quiz, first)
    save_answers(first.user, unfinished.pk, {build_field_name(1, "slope"): "0.6"}, SaveOrigin(0))


def scan_paper(instructor, student):
    """Create a quiz with lab rules, whose one paper has a scanned page that waits for review."""
    quiz = factories.make_quiz(
        instructor, title="On paper", allowed_networks="192.0.2.0/24", one_browser=True
    )
    set_exemption(instructor, quiz, student, True)
    create_papers(instructor, quiz, Enrollment.objects.filter(pk=student.pk))
    factories.run_jobs()
    paper = quiz.papers.get()
    fix_sheet_layouts(quiz, [paper.pk])
    image = store_file(bytes(range(256)), name="A1.jpg", course_id=quiz.course_id, enrollment_id=student.pk)
    readings = {"1a": ["0.6", ""], "1b": ["", "faint"], "1c": ["", ""], "1d": ["", ""]}
    quiz.scan_uploads.create(name="scan.pdf").pages.create(
        index=0, status="matched", attempt=paper, label="A1", image=image, is_aligned=True, readings=readings
    )
    store_clear_papers(instructor, quiz, [paper.pk])


def connect_to_lms(quiz, student):
    """Create LTI rows on a disabled platform, so that a site restored from them makes no requests."""
    LtiKey.objects.create(private_pem="private\nkey\n", public_pem="public\nkey\n")
    platform = LtiPlatform.objects.create(
        name="LMS", issuer="https://lms.invalid", client_id="1", enabled=False
    )
    platform.identities.create(subject="Subject-1", user=student.user)
    link = platform.links.create(course=quiz.course, deployment_id="1", context_id="c", sync_notes=["Über"])
    member = link.members.create(enrollment=student, subject="Subject-1", role=student.role)
    column = link.columns.create(quiz=quiz, url="https://lms.invalid/1?type_id=3")
    column.scores.create(member=member, points=Decimal("2.25"), out_of=4, state="sent")


def print_grades():
    """Print grades and answers as JSON, in a format that is independent of the schema."""
    quizzes = list(Quiz.objects.all())
    scores = compute_effective_scores(quizzes, Enrollment.objects.filter(role=Role.STUDENT))
    grades = {
        f"{student.username} in {quiz.title}": [score.status, str(score.points)]
        for student in Enrollment.objects.all()
        for quiz in quizzes
        if (score := scores.get((student.pk, quiz.pk)))
    }
    answers, regraded_points = {}, {}
    for attempt in Attempt.objects.all():
        name = f"{attempt.enrollment.username} in {attempt.quiz.title}, attempt {attempt.number}"
        submitted_answers = (
            AttemptItem.objects.filter(attempt=attempt).order_by("position").values_list("answers", flat=True)
        )
        answers[name] = {"saved": get_saved_answers(attempt), "handed in": list(submitted_answers)}
        marked = mark_attempts({attempt.pk: attempt.revision}, list_quiz_entries(attempt.quiz_id))
        regraded_points[name] = f"{marked[attempt.pk].points:.2f}"
    print(json.dumps({"grades": grades, "marked again": regraded_points, "answers": answers}, sort_keys=True))


def print_rows():
    """Print every row as JSON, read through the ORM and independently of the backup code."""
    tables = {
        model._meta.db_table: list(model._base_manager.order_by("pk").values())
        for model in apps.get_models(include_auto_created=True)
        if model._meta.db_table not in EXCLUDED_TABLES
    }
    print(json.dumps(tables, default=str))
