"""Measure the scan reader on simulated answer sheets.

Run: python -m tests.quizzes.paper_exams.scan_accuracy SHEET_COUNT SEED
"""

import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import django
import numpy as np

from tests.quizzes.paper_exams import scan_simulator as simulator

FLAW_RATE = 0.2
RESOLUTIONS = (150, 200, 300)


def build_sheets(rng, page_size):
    """Return a PDF of one paper with random fields, and the blocks of its first answer sheet."""
    from quizzes.paper_exams.page_geometry import PageId
    from quizzes.paper_exams.queries import AnswerField
    from quizzes.paper_exams.sheet_layout import build_sheet_layout
    from quizzes.paper_exams.typesetting.document import Document
    from quizzes.paper_exams.typesetting.paper_forms import write_paper_forms

    fields = {}
    for number in range(1, 41):
        kind = rng.choice(["number", "choice", "choices", "text"], p=[0.62, 0.22, 0.14, 0.02])
        options = [f"o{index}" for index in range(rng.integers(2, 8))] if kind.startswith("choice") else []
        fields[f"{number}a"] = AnswerField(f"{number}a", number, 1, "part", str(kind), 1, options)
    blocks = [block for block in build_sheet_layout(fields.values(), 8) if block.page == "A1"]
    with tempfile.TemporaryDirectory() as directory:
        document = Document(Path(directory), page_size)
        forms = write_paper_forms(document, PageId(7, "K7MP4X", ""), "Exam", "Sam", blocks, fields, 3)
        document.statements.append(f"typeset-paper({forms}, [Questions])")
        return document.compile_pdf(), blocks


def choose_answer(block, rng):
    """Return the value that a student writes in `block`, and the reading that is right for it."""
    if rng.random() < 0.07:
        return ([] if block.kind.startswith("choice") else ""), ""
    if block.kind == "written":
        return "The residuals fan out", "written"
    if block.kind == "number":
        text = f"{rng.normal() * 10.0 ** rng.integers(-2, 4):.{rng.integers(0, 4)}f}"
        return text, text
    count = rng.integers(1, block.size + 1) if block.kind == "choices" else 1
    indices = sorted(rng.choice(block.size, count, replace=False).tolist())
    return indices, " ".join(map(str, indices))


def measure_reader(sheet_count, seed, on_error=None):
    """Return counts by (capture, flaw, outcome), and the CPU seconds spent on reading."""
    from quizzes.paper_exams.scanning import decoder
    from quizzes.paper_exams.scanning.alignment import align_page
    from quizzes.paper_exams.scanning.marks import read_blocks

    rng, counts, seconds = np.random.default_rng(seed), Counter(), 0.0
    for first_index in range(0, sheet_count, 12):
        pdf, blocks = build_sheets(rng, rng.choice(["a4", "letter"]))
        images = {dpi: simulator.render_page(pdf, 2, dpi) for dpi in RESOLUTIONS}
        with tempfile.TemporaryDirectory() as directory:
            sheets = []
            for index in range(first_index, min(first_index + 12, sheet_count)):
                dpi, capture = RESOLUTIONS[index % 3], ("scan", "photo")[index % 2]
                sheet, expected = simulator.Sheet(images[dpi], dpi, rng), {}
                for block in blocks:
                    value, reading = choose_answer(block, rng)
                    is_flawed = block.kind != "written" and value and rng.random() < FLAW_RATE
                    flaw = str(rng.choice(simulator.FLAWS)) if is_flawed else simulator.CLEAN
                    flaw = sheet.fill_block(block, value, flaw)
                    expected[block.name] = reading, flaw
                jpeg = getattr(simulator, f"capture_{capture}")(sheet.to_image(), dpi, rng)
                path = Path(directory, str(index))
                path.write_bytes(simulator.build_pdf([jpeg]) if capture == "scan" else jpeg)
                sheets.append((path, capture, expected))
            pages = decoder.iter_pages([(path, 0) for path, _, _ in sheets])
            for (_, capture, expected), image in zip(sheets, pages, strict=True):
                start = time.process_time()
                page = align_page(image)
                readings = read_blocks(page.image, blocks) if page.is_aligned and page.page_id else {}
                seconds += time.process_time() - start
                for block in blocks:
                    (value, flaw), reading = expected[block.name], readings.get(block.name)
                    is_reviewed = reading is None or reading.doubt
                    outcome = "review" if is_reviewed else "right" if reading.value == value else "misread"
                    counts[capture, flaw, outcome] += 1
                    if on_error and (outcome == "misread" or (is_reviewed and flaw == simulator.CLEAN)):
                        on_error(page, block, reading, value, flaw, capture)
    return counts, seconds


def format_report(counts):
    lines = []
    for capture, flaw in sorted({key[:2] for key in counts}):
        right, review, misread = (
            counts[capture, flaw, outcome] for outcome in ("right", "review", "misread")
        )
        total = right + review + misread
        lines.append(
            f"{capture:6}{flaw:12}{total:6} answers {review / total:7.2%} to review {misread:4} misread"
        )
    return "\n".join(lines)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    counts, seconds = measure_reader(int(sys.argv[1]), int(sys.argv[2]))
    print(format_report(counts))
    print(f"{counts.total()} answers; {1000 * seconds / int(sys.argv[1]):.0f} ms CPU to read a decoded page")
    sys.exit(any(outcome == "misread" for _, _, outcome in +counts))
