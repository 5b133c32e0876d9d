import pytest

from engine.types import AnswerKind
from quizzes.gradebook.queries.scores import get_entries_by_id
from quizzes.paper_exams.queries import AnswerField
from quizzes.paper_exams.tables import CellError, CellReader, format_answer_cell
from quizzes.tabular.reading import DateText

ABC = ["a", "b", "c"]
SHAPES = {
    "number": (AnswerKind.NUMBER, 1, ()),
    "table": (AnswerKind.TABLE, 3, ()),
    "pair": (AnswerKind.TABLE, 2, ()),
    "choice": (AnswerKind.CHOICE, 1, ABC),
    "named": (AnswerKind.CHOICE, 1, ["none", "curve", "funnel"]),
    "models": (AnswerKind.CHOICE, 1, ["B", "A"]),
    "choices": (AnswerKind.CHOICES, 1, ABC),
    "ordering": (AnswerKind.ORDERING, 3, ABC),
    "text": (AnswerKind.TEXT, 1, ()),
}
VALID_CELLS = [
    *(
        ("number", text, text)
        for text in ["0.6", "-2,5", "6/10", "1/2", "10.05", "0.05", "2027", "1e-3", "?"]
    ),
    ("number", "'-3", "-3"),
    ("number", "–", ""),
    ("table", "1; 2,5; -3", ["1", "2,5", "-3"]),
    ("table", "1 2,5 -3", ["1", "2,5", "-3"]),
    ("table", "1.5,2,3", ["1.5", "2", "3"]),
    ("table", "1;;3;", ["1", "", "3"]),
    ("table", "'-; ?; 3", ["", "?", "3"]),
    ("choice", "(b)", "b"),
    ("named", "c", "funnel"),
    ("named", "Curve", "curve"),
    ("models", "a", "A"),
    ("choices", "C and a", ["a", "c"]),
    ("choices", "?", ["?"]),
    ("ordering", "c-a", ["c", "", "a"]),
    ("ordering", "C, B, A", ["c", "b", "a"]),
    ("text", "0,5 points", "On paper: 0.5 pt"),
    ("text", "It rises.", "It rises."),
]
DATES = ["2027-01-02", "1/2/2027", "01/02/27", "02.01.2027", "01.05.", "01/02", "2-Jan", "Jan-02", "01. Mai"]
INVALID_CELLS = [
    *(("number", text, "is a date") for text in [*DATES, "2027/1/2", "2027-01-02 00:00:00"]),
    ("text", DateText("2027-01-02"), "is a date"),
    ("number", "1,234", "two ways"),
    ("number", "about two", "no number"),
    ("table", "1; 2", "3 boxes, not 2"),
    ("table", "1; 2; x", "no number"),
    ("pair", "1,5", "2 boxes, not 1"),
    ("choice", "d", "options are A, B, C"),
    ("choice", "ab", "one letter"),
    ("choices", "a-c", "options are"),
    ("ordering", "ab", "3 letters"),
    ("text", "1", "add “pt”"),
    ("text", "1.5 pt", "from 0 to 1.00"),
    ("text", "x" * 5001, "5,000 characters"),
]


@pytest.fixture
def reader_and_fields(quiz):
    entries = get_entries_by_id([quiz])
    return CellReader(entries), {
        name: AnswerField("1a", 1, *entries, "slope", *shape) for name, shape in SHAPES.items()
    }


def test_valid_cells_parse_and_round_trip(reader_and_fields):
    reader, answer_fields = reader_and_fields
    assert [reader.parse_cell(answer_fields[shape], cell) for shape, cell, _ in VALID_CELLS] == [
        answer for *_, answer in VALID_CELLS
    ]
    for shape, _, answer in VALID_CELLS:
        assert (
            reader.parse_cell(answer_fields[shape], format_answer_cell(answer_fields[shape], answer))
            == answer
        )


def test_invalid_cell_raises_error_with_cause(reader_and_fields):
    reader, answer_fields = reader_and_fields
    for shape, cell, cause in INVALID_CELLS:
        with pytest.raises(CellError, match=cause):
            reader.parse_cell(answer_fields[shape], cell)
