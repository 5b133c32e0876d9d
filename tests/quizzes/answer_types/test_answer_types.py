from importlib import import_module
from pathlib import Path

import pytest
from django.http import QueryDict
from django.urls import reverse

import engine.parts
from engine.families import FAMILIES
from quizzes.attempts.forms.answers import parse_answers
from quizzes.attempts.queries.answers import to_answer_list
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.gradebook.queries.scores import get_entries_by_id
from quizzes.paper_exams.queries import load_answer_fields
from quizzes.paper_exams.tables import CellReader, format_answer_cell
from quizzes.templatetags.problem_card import jinja_environment
from tests import factories
from tests.quizzes.paper_exams.support import (
    download_pdf_text,
    generate_papers,
    get_points,
    list_row_errors,
    make_all_kinds_quiz,
    upload_answers,
)

EXAMPLE_DIRECTORY = Path(__file__).parent


@pytest.fixture
def quiz(instructor, monkeypatch):
    """A quiz that asks one part of the example type, whose module and template are on the search paths."""
    monkeypatch.setattr(
        engine.parts, "__path__", [*engine.parts.__path__, str(EXAMPLE_DIRECTORY / "modules")]
    )
    monkeypatch.setattr(engine.parts, "ANSWER_TYPES", engine.parts.load_answer_types())
    template_directories = [*jinja_environment.loader.searchpath, str(EXAMPLE_DIRECTORY / "templates")]
    monkeypatch.setattr(jinja_environment.loader, "searchpath", template_directories)
    task_class = import_module("engine.parts.row_span").RowSpanTask
    task = task_class("rows_used", label="Rows used", skill="line", prompt="Which rows does the fit use?")
    family = FAMILIES["simple-regression"]
    declare = family.declare
    monkeypatch.setattr(family, "declare", lambda self: (*declare(self), task))
    return factories.make_quiz(instructor, [factories.TEXTBOOK | {"parts": ["rows_used"]}])


def test_new_answer_type_is_saved_marked_and_reviewed(quiz, student, client_for):
    client, url = client_for(student), start_attempt(quiz, student).get_absolute_url()
    client.post(url, {"revision": 0, "1.rows_used": ["1", "4"]})
    assert 'value="4" aria-label="Last row"' in client.get(url).text

    client.post(url, {"revision": 1, "1.rows_used": ["1", "4"], "hand_in": ""})
    factories.run_jobs()

    assert get_points(quiz, student) == 2
    review = client.get(url).text
    assert "From row 1 to row 4" in review and "1 to 5" in review


def test_new_answer_type_is_printed_and_parsed_from_a_sheet(quiz, instructor, student, client_for):
    client, paper = client_for(instructor), generate_papers(instructor, quiz)[student]
    assert "Write the first and the last row." in download_pdf_text(client, quiz)

    job = upload_answers(instructor, quiz, [["Code", "Q1a"], [paper.paper_code, "1 and 5"]])
    assert list_row_errors(job) == [(2, "Q1a", "Type two rows with “to” between them.")]
    upload_answers(instructor, quiz, [["Code", "Q1a"], [paper.paper_code, "1 to 5"]])

    assert get_points(quiz, student) == 4
    entry_page = client.get(reverse("enter_paper", args=[quiz.pk, paper.pk])).text
    assert "Two rows, as in 1 to 2" in entry_page and "Read as 1 to 5" in entry_page


def test_sample_answer_of_every_type_round_trips_form_and_sheet(instructor, student):
    quiz = make_all_kinds_quiz(instructor)
    paper = generate_papers(instructor, quiz)[student]
    answer_fields = {
        (answer_field.position, answer_field.part): answer_field
        for answer_field in load_answer_fields([paper.pk])[paper.pk]
    }
    reader = CellReader(get_entries_by_id([quiz]))
    assert {answer_field.kind for answer_field in answer_fields.values()} == set(engine.parts.ANSWER_TYPES)
    for item in paper.items.all():
        problem = get_displayed_problem(item.entry)
        for question in problem.render_statement(item.variant).questions:
            answer_field = answer_fields[item.position, question.part.name]
            answer = answer_field.answer_type.build_sample_answer(question)
            form_data = QueryDict(mutable=True)
            form_data.setlist(answer_field.field, to_answer_list(answer))

            assert parse_answers(form_data, [question.part], item.position) == {answer_field.part: answer}
            assert reader.parse_cell(answer_field, format_answer_cell(answer_field, answer)) == answer
            [marks] = problem.mark_answers([item.variant], [{answer_field.part: answer}])
            assert marks[answer_field.part].verdict not in {"blank", "unreadable"}
