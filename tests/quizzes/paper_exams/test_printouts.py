"""The PDFs of papers and keys."""

import re

import pytest
import zxingcpp
from django.urls import reverse

from engine.catalog.builtin import load_builtin_specs
from quizzes.accounts.queries.personal_data import find_person
from quizzes.accounts.services.erasure import erase_person
from quizzes.models import Enrollment, Job, StoredFile
from quizzes.paper_exams.queries import load_sheet_layouts
from quizzes.paper_exams.typesetting import jobs, papers
from tests import factories
from tests.quizzes.paper_exams.scan_simulator import list_page_texts, render_page
from tests.quizzes.paper_exams.support import RIGHT, download_pdf, download_pdf_text, generate_papers

TYPST_CODE = '#panic("x") $ ] \\ " *b* // @ref'


def read_qr_texts(pdf):
    page_indices = range(len(list_page_texts(pdf)))
    return [
        [code.text for code in zxingcpp.read_barcodes(render_page(pdf, index, 100))] for index in page_indices
    ]


@pytest.mark.parametrize(("page_size", "shape"), [("a4", (1170, 827)), ("letter", (1100, 850))])
def test_papers_fill_whole_sheets_with_a_qr_code_on_every_page(
    instructor, quiz, student, classmate, client_for, monkeypatch, page_size, shape
):
    monkeypatch.setattr(jobs, "ITEMS_PER_CHUNK", 1)
    codes = {owner: paper.paper_code for owner, paper in generate_papers(instructor, quiz).items()}

    pdf = download_pdf(client_for(instructor), quiz, page_size=page_size)

    assert read_qr_texts(pdf) == [
        [f"LW1 {quiz.pk} {codes[owner]} {label}"]
        for owner in (classmate, student)
        for label in ("Q1", "Q2", "A1", "B1")
    ]
    assert render_page(pdf, 0, 100).shape == shape
    assert StoredFile.objects.count() == 1  # the chunks' files are deleted


def test_reprint_is_identical_and_includes_late_student(instructor, course, student, client_for):
    quiz, client = factories.make_quiz(instructor, [factories.RANDOM]), client_for(instructor)
    generate_papers(instructor, quiz)
    first = download_pdf_text(client, quiz)
    assert download_pdf_text(client, quiz) == first and Job.objects.filter(kind="printout").count() == 1
    late = factories.enroll_user(course, "zed")
    factories.enroll_user(course, dropped=True)
    assert "1 student</a> has no paper" in client.get(quiz.get_paper_url()).text

    late_paper = generate_papers(instructor, quiz)[late]

    last = download_pdf_text(client, quiz, made=late_paper.started_at.isoformat())
    assert download_pdf_text(client, quiz) == f"{first} {last}" and "Sam" not in last


def test_answers_appear_only_in_key(instructor, quiz, student, client_for):
    generate_papers(instructor, quiz)
    paper, key = (download_pdf_text(client_for(instructor), quiz, **fields) for fields in ({}, {"keys": "1"}))
    assert re.findall(r"1 pt (\S+)", key) == RIGHT
    assert not any(answer in paper for answer in RIGHT)


def test_users_text_is_printed_as_text_and_updates_the_pdf(instructor, student, client_for):
    spec = factories.TEXTBOOK | {"title": TYPST_CODE, "text": r'`#panic("y")` and $\text{"\#panic()}$'}
    quiz, client = factories.make_quiz(instructor, [spec], title=TYPST_CODE), client_for(instructor)
    generate_papers(instructor, quiz)
    text = download_pdf_text(client, quiz)
    assert f"1. {TYPST_CODE}" in text and '#panic("y")' in text

    Enrollment.objects.filter(pk=student.pk).update(family_name='")#panic("z')

    assert 'Sam ")#panic("z' in download_pdf_text(client, quiz)


def test_every_builtin_problem_is_typeset(instructor, student, client_for):
    specs = list(load_builtin_specs().values())
    quiz = factories.make_quiz(instructor, specs)
    generate_papers(instructor, quiz)

    paper, key = (download_pdf_text(client_for(instructor), quiz, **fields) for fields in ({}, {"keys": "1"}))

    titles = [f"{position}. {spec['title'][:12]}" for position, spec in enumerate(specs, 1)]
    assert [title for title in titles if title not in paper or title not in key] == []


def test_long_data_table_is_printed_whole(instructor, student, client_for, monkeypatch):
    monkeypatch.setattr(papers, "PAGE_LIMITS", (2, 20))
    x = list(range(1001, 1601))
    data = {"x": x, "y": [value % 17 + value / 100 for value in x]}
    quiz = factories.make_quiz(instructor, [factories.TEXTBOOK | {"data": data, "parts": ["slope"]}])
    generate_papers(instructor, quiz)
    assert set(map(str, x)) <= set(download_pdf_text(client_for(instructor), quiz).split())


@pytest.mark.parametrize(("scale", "digit_count"), [(1, 8), (1e4, 14)])
def test_all_grids_of_a_quiz_have_the_size_that_its_longest_key_needs(
    instructor, student, client_for, scale, digit_count
):
    data = {"x": [1, 2, 3, 4, 5], "y": [scale * y for y in (2, 4, 5, 4, 5)]}
    quiz = factories.make_quiz(instructor, [factories.TEXTBOOK | {"data": data}, factories.TEXTBOOK])
    paper = generate_papers(instructor, quiz)[student]
    download_pdf(client_for(instructor), quiz)
    assert [block.size for block in load_sheet_layouts([paper.pk])[paper.pk]] == [digit_count] * 8


def test_erasure_deletes_the_pdfs_that_name_the_person(instructor, quiz, student, classmate, client_for):
    generate_papers(instructor, quiz)
    url = client_for(instructor).post(reverse("print_papers", args=[quiz.pk])).url
    factories.run_jobs()

    erase_person(find_person("sam"))

    assert client_for(instructor).get(url).status_code == 404 and not StoredFile.objects.exists()
