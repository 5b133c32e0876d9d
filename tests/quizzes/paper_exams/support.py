import csv
import io

from django.urls import reverse

from engine.catalog.builtin import load_builtin_specs
from quizzes.gradebook.queries.scores import compute_effective_score
from quizzes.paper_exams.services.answer_sheets import upload_sheet
from quizzes.paper_exams.services.papers import create_papers
from quizzes.permissions import get_visible_students
from tests import factories
from tests.quizzes.paper_exams.scan_simulator import list_page_texts

HEADER = ["Code", "Q1a", "Q1b", "Q1c", "Q1d"]
RIGHT = list(factories.CORRECT_ANSWERS.values())
# Together these cover every part kind, and both named and unnamed options.
ALL_PART_KIND_SLUGS = [
    "deviation-table",
    "justify-a-model",
    "consequences-and-remedies",
    "derive-the-line",
    "residual-plot",
    "write-the-line",
    "name-the-fault",
    "pick-influential-point",
    "analyse-and-report",
]


def make_all_kinds_quiz(instructor, **fields):
    return factories.make_quiz(
        instructor, [load_builtin_specs()[slug] for slug in ALL_PART_KIND_SLUGS], points=6, **fields
    )


def generate_papers(actor, quiz, **options):
    """Generate the papers of `quiz` and return them by student."""
    create_papers(actor, quiz, get_visible_students(actor), **options)
    factories.run_jobs()
    quiz.refresh_from_db()
    return {paper.enrollment: paper for paper in quiz.attempts.exclude(paper_code="")}


def download_pdf(client, quiz, **fields):
    """Ask for a printout on the page, run its job, and return the PDF."""
    url = client.post(reverse("print_papers", args=[quiz.pk]), fields).url
    factories.run_jobs()
    return client.get(f"{url}pdf/").getvalue()


def download_pdf_text(client, quiz, **fields):
    return " ".join(" ".join(list_page_texts(download_pdf(client, quiz, **fields))).split())


def encode_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def upload_answers(actor, quiz, rows, apply=True, **options):
    """Upload `rows` as an answer sheet, run the jobs, and return the finished job."""
    content = rows if isinstance(rows, bytes) else encode_csv(rows)
    job = upload_sheet(actor, quiz, "answers.csv", content, apply=apply, **options).job
    factories.run_jobs()
    job.refresh_from_db()
    return job


def list_row_errors(job):
    return [(error["row"], error["column"], error["message"]) for error in job.result["faults"]]


def get_points(quiz, student):
    quiz.refresh_from_db()
    return compute_effective_score(quiz, student).points
