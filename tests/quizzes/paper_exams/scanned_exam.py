"""An exam whose printed papers are filled in and captured by the simulator."""

import re

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from quizzes.models import Job
from quizzes.paper_exams.queries import load_answer_fields, load_sheet_layouts
from tests import factories
from tests.quizzes.paper_exams import scan_simulator as simulator
from tests.quizzes.paper_exams.support import RIGHT, download_pdf

DPI = 200
RIGHT_VALUES = dict(zip(["1a", "1b", "1c", "1d"], RIGHT, strict=True))


class PrintedPapers:
    def __init__(self, pdf):
        self.pdf, self.texts, self.rng = pdf, simulator.list_page_texts(pdf), np.random.default_rng(0)
        footers = (re.search(r"(\w+) · page (\w+)", text).groups() for text in self.texts)
        self.page_indices = {footer: index for index, footer in enumerate(footers)}

    @classmethod
    def download(cls, client, quiz, **fields):
        return cls(download_pdf(client, quiz, **fields))

    def render_page(self, attempt, label):
        return simulator.render_page(self.pdf, self.page_indices[attempt.paper_code, label], DPI)

    def fill_sheet(self, attempt, values, label="A1", flaws=None):
        """Return the image of a sheet with `values` and `flaws`, both by block name."""
        sheet = simulator.Sheet(self.render_page(attempt, label), DPI, self.rng)
        for block in load_sheet_layouts([attempt.pk])[attempt.pk]:
            if block.page == label and values.get(block.name):
                sheet.fill_block(block, values[block.name], (flaws or {}).get(block.name, simulator.CLEAN))
        return sheet.to_image()

    def scan_image(self, image):
        return simulator.capture_scan(image, DPI, self.rng)

    def scan_sheet(self, attempt, values=RIGHT_VALUES, label="A1", flaws=None):
        return self.scan_image(self.fill_sheet(attempt, values, label, flaws))


def convert_to_block_values(attempt, answers_by_position):
    """Return what a student marks in each block of `attempt`, for the answers that a browser would send."""
    fields = {field.column: field for field in load_answer_fields([attempt.pk])[attempt.pk]}
    values = {}
    for block in load_sheet_layouts([attempt.pk])[attempt.pk]:
        field = fields[block.column]
        answer = answers_by_position[field.position].get(field.part, "")
        answer = answer[block.element - 1] if block.element and answer else answer
        if block.kind.startswith("choice"):
            chosen = answer if isinstance(answer, list) else filter(None, [answer])
            answer = sorted(ord(field.letters[value]) - ord("A") for value in chosen)
        values[block.name] = answer
    return values


def upload_scans(client, quiz, *contents):
    """Upload `contents` on the Scans page, run the jobs, and return the upload's job."""
    files = [SimpleUploadedFile(f"scan-{index}", content) for index, content in enumerate(contents, 1)]
    assert client.post(reverse("scans", args=[quiz.pk]), {"scans": files}).status_code == 302
    factories.run_jobs()
    return Job.objects.filter(kind="scans").latest("pk")
