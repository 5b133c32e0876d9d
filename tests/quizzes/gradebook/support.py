"""Shared helpers for gradebook tests."""

import csv
import html
import io
import re
from decimal import Decimal

import openpyxl
from django.urls import reverse

from quizzes.gradebook.queries.marks import get_attempt_marks
from quizzes.gradebook.queries.scores import compute_effective_score
from quizzes.gradebook.services import overrides
from quizzes.models import Quiz
from quizzes.regrades.services import marking_rules, regrades
from tests.factories import CORRECT_ANSWERS, TEXTBOOK, run_jobs

HALF = {"slope": "0.6", "intercept": "2.2"}
TEXT_PART = {"kind": "text", "name": "why", "label": "Why", "prompt": "What does the slope tell you?"}
WITH_TEXT = TEXTBOOK | {"parts": ["slope", "intercept", "sse", TEXT_PART]}
WRITTEN = CORRECT_ANSWERS | {"why": "y rises with x"}


def get_status_and_points(quiz, student):
    score = compute_effective_score(Quiz.objects.get(pk=quiz.pk), student)
    return score.status, None if score.points is None else float(score.points)


def get_current_marks(attempt):
    attempt.quiz.refresh_from_db()
    return get_attempt_marks(attempt, attempt.items.select_related("entry__slot"))


def override_mark(actor, attempt, part, points, position=1, **notes):
    current_override = get_current_marks(attempt)[position][part].override
    item = attempt.items.get(position=position)
    return overrides.override_part(
        actor, item, part, Decimal(points), replaces=current_override and current_override.pk, **notes
    )


def run_regrade(actor, quiz, position=1, *, points=None, treatment=None, apply=True):
    rules = marking_rules.get_current_rules(quiz.pk)
    slot = str(quiz.slots.get(position=position).pk)
    rules["points"][slot] = str(points or rules["points"][slot])
    rules["treatments"][slot] = treatment or rules["treatments"][slot]
    planned = regrades.create_regrade(actor, quiz, rules, apply=apply)
    run_jobs()
    return planned


def get_mark_url(attempt, part, position=1):
    return reverse("mark_part", args=[attempt.pk, attempt.items.get(position=position).entry_id, part])


def parse_gradebook(response):
    """Parse the gradebook in `response` into {student name: first line of each cell}."""
    body = response.text.partition("<tbody>")[2]
    rows = (re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row, re.DOTALL) for row in body.split("<tr>")[1:])
    texts = (
        [html.unescape(re.sub("<.*?>", "", cell.partition("<small")[0])).strip() for cell in row]
        for row in rows
    )
    return {name: cells for name, *cells in texts}


def download_sheet(client, course, **query):
    """Export the grades of `course` and return the rows, parsed independently of the writer."""
    response = client.get(reverse("export_grades", args=[course.pk]), {"format": "csv"} | query)
    content = b"".join(response.streaming_content)
    if query.get("format") == "xlsx":
        return [list(row) for row in openpyxl.load_workbook(io.BytesIO(content)).active.values]
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))
