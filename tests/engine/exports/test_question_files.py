import csv
import html
import json
import re
from base64 import b64decode
from io import StringIO

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from engine.api import ExportError, load_builtin_specs
from engine.exports import qti, writer
from tests.engine.exports.support import (
    GAP,
    compile_problem,
    export_problem,
    list_questions,
    list_ranges,
    parse_gaps,
    read_package,
)

# Slope 0.6 and intercept 2.2. The slope of x on y is 1.
LINE = {
    "title": "Line",
    "family": "simple-regression",
    "data": {"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]},
    "parts": ["slope", {"name": "intercept", "points": 1.5}],
}
MARKUP = "y ~ x } {1:NM:=3} {#1} & # ]]> log(y) 'a' \\"


def build_custom_spec(*parts, **fields):
    return {"title": "Custom", "family": "custom", "text": "Answer.", "parts": list(parts), **fields}


def generate_variants(slug, count, seed):
    printed = StringIO()
    call_command("variants", slug, count=count, seed=seed, stdout=printed)
    return [json.loads(line) for line in printed.getvalue().splitlines()]


def test_moodle_gap_accepts_rounding_and_names_mistake_without_credit():
    [question] = list_questions(export_problem(compile_problem(LINE), "moodle")[0])
    slope, intercept = parse_gaps(question)
    assert [slope.match_number(x).credit for x in (0.6, 0.604, 0.63, 0, -0.6, 1)] == [1, 1, 0, 0, 0, 0]
    assert slope.match_number(1).feedback
    assert (slope.weight, intercept.weight, intercept.match_number(2.2).credit) == (2, 3, 1)
    assert "2.2" not in GAP.sub("", question.findtext("questiontext/text"))
    assert "2.2" in question.findtext("generalfeedback/text")


@pytest.mark.parametrize("slug", ["line-step-by-step", "fit-and-judge", "anova-table", "mean-or-new-case"])
def test_moodle_ranges_accept_simulated_students_and_reject_errors(slug):
    problem, variants = compile_problem(slug), generate_variants(slug, 12, 7)
    questions = list_questions(export_problem(problem, "moodle", 12, 7)[0])
    sheets = problem.simulate_answers(variants, np.random.default_rng(0))
    for question, variant, sheet in zip(questions, variants, sheets, strict=True):
        gaps = iter(gap for gap in parse_gaps(question) if gap.type == "NUMERICAL")
        for name in problem.numeric:
            for key, text in zip(np.ravel(variant["key"][name]), np.ravel(sheet[name]), strict=True):
                gap = next(gaps)
                assert float(gap.answers[0].text.split(":")[0]) == pytest.approx(key, rel=1e-6, abs=1e-9)
                assert gap.match_number(problem.parse_answer(name, str(text)).value).credit == 1
                assert not any(answer.credit and answer.feedback for answer in gap.answers)
                if abs(key) > 1 and not problem.numeric[name].quantity.columns:
                    assert not any(gap.match_number(key * factor).credit for factor in (0, -1, 1.2))


def test_every_answer_kind_exports_with_its_key():
    remaining = {"choice", "choices", "matching", "ordering", "point", "word", "text", "file", "expression"}
    slugs = [slug for slug, spec in load_builtin_specs().items() if "model" not in spec]
    for slug in reversed(slugs):
        problem = compile_problem(slug)
        kinds = {part.kind for part in problem.parts}
        if remaining.isdisjoint(kinds):
            continue
        remaining -= kinds
        content, [variant] = export_problem(problem, "moodle")[0], generate_variants(slug, 1, 1)
        gaps = iter(gap for question in list_questions(content) for gap in parse_gaps(question))
        essays = iter(list_questions(content, "essay"))
        for question in problem.render_statement(variant).questions:
            kind, key = question.part.kind, variant["key"][question.part.name]
            if kind in ("text", "file", "expression"):
                assert (next(essays).find("attachments") is not None) == (kind == "file")
                continue
            for expected in [key] if kind == "choices" else [[cell] for cell in np.ravel(key)]:
                answers = next(gaps).answers
                if kind == "word":
                    assert answers[0][:2] == (1, key)
                elif question.options:
                    pairs = zip(question.options, answers, strict=True)
                    assert [option.value for option, answer in pairs if answer.credit > 0] == expected
        assert read_package(export_problem(problem, "qti")[0])[1][0].findall(".//{*}item")
    assert not remaining


def test_author_text_cannot_open_or_end_a_gap():
    options = [{"text": f"`{MARKUP}`", "correct": True}, {"text": "=wrong"}, {"text": "%100%no\\\\"}]
    part = {"name": "pick", "kind": "choice", "prompt": f"`{MARKUP}`", "options": options}
    spec = build_custom_spec(part, title="A/B <&>", text=f"`{MARKUP}`")
    content, _ = export_problem(compile_problem(spec), "moodle")
    [question] = list_questions(content)
    [gap] = parse_gaps(question)
    credits = {html.unescape(answer.text): answer.credit for answer in gap.answers}
    assert credits == {f"<code>{MARKUP}</code>": 1, "=wrong": 0, "%100%no\\": 0}
    assert not re.search(r"\{|\(y\)", GAP.sub("", question.findtext("questiontext/text")))
    assert list_questions(content, "category")[0].findtext("category/text") == "$course$/top/A//B <&>"


def test_moodle_question_attaches_its_data_and_keeps_solution_plots_apart():
    [variant] = generate_variants("engel-elasticity", 1, 1)
    [question] = list_questions(export_problem(compile_problem("engel-elasticity"), "moodle")[0])
    [data_file] = [
        file for file in question.iterfind("questiontext/file") if file.get("name").endswith("csv")
    ]
    rows = list(csv.DictReader(StringIO(b64decode(data_file.text).decode("utf-8-sig"))))
    assert [float(row["income"]) for row in rows] == variant["data"]["income"]
    [question] = list_questions(export_problem(compile_problem("line-step-by-step"), "moodle")[0])
    names = []
    for field in ("questiontext", "generalfeedback"):
        names.append({file.get("name") for file in question.iterfind(f"{field}/file")})
        assert set(re.findall('@@PLUGINFILE@@/([^"]+)', question.findtext(f"{field}/text"))) == names[-1]
    assert all(names) and names[0].isdisjoint(names[1])


def test_qti_groups_hold_the_variants_in_order_and_no_mistake_range():
    slug = "line-step-by-step"
    problem, variants = compile_problem(slug), generate_variants(slug, 5, 3)
    archive, [quiz] = read_package(export_problem(problem, "qti", 5, 3)[0])
    [group] = [
        section for section in quiz.iterfind(".//{*}section[@title]") if "Slope" in section.get("title")
    ]
    for item, variant in zip(group.findall("{*}item"), variants, strict=True):
        key, ranges = variant["key"]["slope"], list_ranges(item)
        assert ranges[0][0] <= key <= ranges[0][1]
        assert all(abs(end / key - 1) < 0.05 for limits in ranges for end in limits)
        links = re.findall('FILEBASE%24/([^"]+)', "".join(item.itertext()))
        assert links and set(links) <= set(archive.namelist())


def test_qti_question_repeats_earlier_prompts_only_where_it_stands_alone():
    for format_name, expected in (("qti", True), ("qti-versions", False)):
        [quiz] = read_package(export_problem(compile_problem(LINE), format_name)[0])[1]
        text = quiz.findall(".//{*}presentation")[-1].findtext(".//{*}mattext")
        assert "Find the intercept" in text
        assert ("Find the slope" in text) == expected


def test_qti_versions_keep_each_variant_in_one_quiz():
    _, quizzes = read_package(export_problem(compile_problem(LINE), "qti-versions", 2)[0])
    types = [[item.findtext(".//{*}fieldentry") for item in quiz.iterfind(".//{*}item")] for quiz in quizzes]
    assert types == [["text_only_question", "numerical_question", "numerical_question"]] * 2


def test_qti_small_answers_escape_canvas_rounding_or_are_left_out():
    parts = [
        {"name": name, "prompt": "Give it.", "formula": answer, "tolerance": tolerance}
        for name, answer, tolerance in (("small", "0.0000123", 1e-7), ("tiny", "0.00000001", 1e-10))
    ]
    content, report = export_problem(compile_problem(build_custom_spec(*parts)), "qti")
    [item] = read_package(content)[1][0].findall(".//{*}item")
    assert (item.findtext(".//{*}vargt"), list_ranges(item)) == ("0.0000122999995", [(1.22e-5, 1.24e-5)])
    assert "smaller than 0.000001" in report.notes[0]


def test_qti_moves_long_tables_to_a_linked_page(monkeypatch):
    monkeypatch.setattr(qti, "MAX_TEXT_LENGTH", 1200)
    content, report = export_problem(compile_problem(LINE), "qti")
    archive, [quiz] = read_package(content)
    texts = [text.text for text in quiz.iterfind(".//{*}presentation/{*}material/{*}mattext")]
    assert len(texts) == 2 and max(map(len, texts)) <= 1200
    assert b"<td>4</td>" in archive.read(re.search('(files/tables[^"]+)', texts[0])[1])
    assert "linked page" in report.notes[0]


def test_export_stops_at_the_size_limit(monkeypatch):
    monkeypatch.setattr(writer, "MAX_EXPORT_BYTES", 10_000)
    with pytest.raises(ExportError, match="fewer variants"):
        export_problem(compile_problem(LINE), "moodle", 50)


@pytest.mark.parametrize("format_name", ["moodle", "qti"])
def test_command_is_repeatable_and_a_failure_keeps_the_earlier_file(tmp_path, format_name):
    output, messages = tmp_path / "questions", StringIO()
    arguments = ["--format", format_name, "--count", "2", "--seed", "5", "--output", str(output)]
    call_command("export_questions", "fit-and-judge", *arguments, stderr=messages)
    with pytest.raises(CommandError, match="Did you mean fit-and-judge"):
        call_command("export_questions", "fit-and-judg", *arguments)
    assert output.read_bytes() == export_problem(compile_problem("fit-and-judge"), format_name, 2, 5)[0]
    assert "no follow-through" in messages.getvalue()
