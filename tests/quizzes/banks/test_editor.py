from urllib.parse import urlencode

import numpy as np
import pytest
from django.http import QueryDict
from django.template.loader import render_to_string
from django.test import Client
from django.urls import reverse

from engine.catalog.builtin import load_builtin_specs
from engine.families import FAMILIES
from engine.problem import CompiledProblem
from quizzes.banks.forms.editor import ProblemEditor
from quizzes.models import Problem, SlotProblem
from tests import factories
from tests.quizzes.banks.pages import EditorPage, FormFieldParser
from tests.quizzes.banks.specs import ALL_SETTINGS_SPEC

SPECS = {"everything": ALL_SETTINGS_SPEC, "fixed data": factories.TEXTBOOK, **load_builtin_specs()}


@pytest.mark.parametrize("name", SPECS)
def test_editor_round_trip_preserves_spec(name, rf):
    """Render and post the fields, to check that no setting of any family is dropped or altered."""
    spec = SPECS[name]
    html = render_to_string(
        "banks/edit.html#settings", {"editor": ProblemEditor(spec), "request": rf.get("/")}
    )
    posted = QueryDict(urlencode(FormFieldParser(html).fields, doseq=True), mutable=True)
    editor = ProblemEditor(spec, posted, {})
    assert editor.spec == spec

    before, from_fields = CompiledProblem(spec), CompiledProblem(editor.settings.get_value())
    assert from_fields.parts == before.parts
    unlisted = None if "parts" in spec else {"parts"}
    assert from_fields.spec.model_dump(exclude=unlisted) == before.spec.model_dump(exclude=unlisted)

    posted["title"] = "Renamed"
    renamed = ProblemEditor(spec, posted, {}).spec
    assert {key: renamed[key] for key in spec} == spec | {"title": "Renamed"}


def test_save_without_changes_adds_no_version(author, store):
    assert EditorPage(author, store(ALL_SETTINGS_SPEC)).save().latest.number == 1


def test_new_problem_page_lists_every_family(author):
    page = author.get(reverse("new_problem")).text
    assert all(f'family={name}">{family.label}<' in page for name, family in FAMILIES.items())


def test_builtin_problem_is_copied_only_on_save(author):
    editor = EditorPage(author, builtin="fit-and-judge").fill_fields({"decimals": "3"})
    assert not Problem.objects.exists()
    assert editor.save().latest.spec == load_builtin_specs()["fit-and-judge"] | {"decimals": 3}


@pytest.mark.parametrize(
    ("submitted", "expected"),
    [({"n.1": "9"}, [6, 9]), ({"n.0": "4"}, [4, 6]), ({"n.0": "9"}, [9, 9]), ({"n.1": "4"}, [4, 4])],
)
def test_range_with_empty_bound_uses_default(author, submitted, expected):
    editor = (
        EditorPage(author, family="simple-regression")
        .fill_fields(submitted)
        .submit_button("action", "refresh")
    )
    assert editor.response.context["editor"].spec["n"] == expected


@pytest.mark.parametrize("family", FAMILIES)
def test_initial_spec_of_each_family_passes_audit(author, family):
    editor = EditorPage(author, family=family)
    assert "New variant" in editor.text
    version = editor.save().latest
    assert (version.is_sound, version.audit["faults"]) == (True, [])


def test_edited_settings_apply_to_variants(author):
    editor = EditorPage(author, family="simple-regression")
    editor.fill_fields(
        {"n.0": "8", "x_range.0": "100", "x_range.1": "140", "r_squared.0": "0,7", "r_squared.1": "0,8"}
    )
    editor.fill_fields({"scenario": "own", "scenario.x.name": "rainfall", "scenario.y.name": "yield"})
    problem = CompiledProblem(editor.save().latest.spec)
    [variant] = problem.generate_variants(1, np.random.default_rng(1))
    assert problem.spec.r_squared == (0.7, 0.8)
    assert len(variant["data"]["x"]) == 8 and 100 <= min(variant["data"]["x"]) <= 140
    assert "rainfall" in problem.render_statement(variant).text_html


def test_part_add_move_and_remove_keep_input(author, store):
    editor = EditorPage(author, store()).fill_fields({"parts.1.points": "3"})
    editor.submit_button("parts:up", "1").submit_button("parts:remove", "2").submit_button(
        "parts:add", "part mae"
    )
    assert editor.save().latest.spec["parts"] == [
        {"name": "intercept", "points": 3},
        "slope",
        "r_squared",
        "mae",
    ]


@pytest.mark.parametrize(
    ("field", "submitted", "expected_message"),
    [
        ("title", "", "required"),
        ("title", "x" * 201, "200 characters"),
        ("decimals", "two", "no number"),
        ("decimals", "99", "10"),
        ("r_squared.1", "1.5", "1"),
        ("text", "It is {{slop}}.", "slop"),
        ("parts.0.points", "0", "greater than 0"),
        ("parts.0.hints.1", "See {{nothing}}.", "nothing"),
        ("parts.2.formula", "intercept + slop", "slop"),
        ("parts.2.mistakes.0.formula", "rise +", ""),
        ("scenario.x.name", "", "required"),
        ("conditions", "slope >", ""),
    ],
)
def test_invalid_field_shows_error_and_keeps_input(author, store, field, submitted, expected_message):
    problem = store(ALL_SETTINGS_SPEC)
    editor = (
        EditorPage(author, problem)
        .fill_fields({field: submitted, "tags": "kept"})
        .submit_button("action", "save")
    )
    assert list(editor.errors) == [field]
    assert expected_message in editor.errors[field]
    assert (editor.fields[field], editor.fields["tags"]) == ([submitted], ["kept"])
    assert problem.versions.count() == 1


def test_error_after_row_removal_maps_to_correct_part(author, store):
    editor = EditorPage(author, store(ALL_SETTINGS_SPEC)).submit_button("parts:remove", "0")
    editor.fill_fields({"parts.2.formula": "nonsense"}).submit_button("action", "save")
    assert list(editor.errors) == ["parts.2.formula"]


def test_unsatisfiable_conditions_save_draft_outside_quiz(author, instructor):
    quiz = factories.make_quiz(instructor, specs=(), published=False)
    editor = EditorPage(author, family="simple-regression", quiz=quiz.pk).fill_fields(
        {"conditions": "r_squared > 2"}
    )
    problem = editor.save()
    assert not problem.latest.is_sound and not SlotProblem.objects.exists()
    assert "r_squared &gt; 2" in author.get(problem.get_absolute_url()).text

    assert editor.response.url == reverse("edit_problem", args=[problem.pk], query={"quiz": quiz.pk})
    editor = EditorPage(author, problem, quiz=quiz.pk).fill_fields({"conditions": ""})
    assert editor.save().latest == SlotProblem.objects.get().version
    assert editor.response.url == reverse("quiz_problems", args=[quiz.pk])


def test_new_problem_in_inaccessible_quiz_or_bank_returns_404(author):
    other_instructor = factories.enroll_user(factories.make_course(), role="instructor")
    quiz = factories.make_quiz(other_instructor)
    for query in {"quiz": quiz.pk}, {"bank": other_instructor.user.banks.get().pk}:
        url = reverse("new_problem", query=query | {"family": "custom"})
        assert author.post(url, {"action": "save"}).status_code == 404


def test_edit_keeps_version_of_existing_attempt(author, quiz, student):
    item = factories.create_graded_attempt(quiz, student, factories.CORRECT_ANSWERS).items.get()
    problem = EditorPage(author, item.entry.version.problem).fill_fields({"text": "Reworded."}).save()
    assert problem.latest.number == 2
    assert SlotProblem.objects.get().version.spec == factories.TEXTBOOK


class TestConcurrentEditors:
    @pytest.fixture
    def stale_editor(self, author, store, colleague):
        problem = store()
        problem.bank.shared_with.add(colleague.user)
        other = Client()
        other.force_login(colleague.user)
        first, second = EditorPage(other, problem), EditorPage(author, problem)
        first.fill_fields({"decimals": "3"}).save()
        self.current_editor = EditorPage(other, problem)
        return second.fill_fields({"text": "Mine."}).submit_button("action", "save")

    def test_stale_save_shows_changes_and_keeps_input(self, stale_editor):
        assert "carlos saved version 2" in stale_editor.text
        assert stale_editor.response.context["conflicting_changes"] == [("Decimals", "", "3")]
        assert stale_editor.fields["text"] == ["Mine."]
        assert "text" not in Problem.objects.get().latest.spec

    def test_save_over_replaces_conflicting_version(self, stale_editor):
        latest = stale_editor.save("save_over").latest
        assert (latest.number, latest.spec) == (3, factories.TEXTBOOK | {"text": "Mine."})

    def test_save_over_rejects_newer_conflicting_version(self, stale_editor: EditorPage):
        self.current_editor.fill_fields({"decimals": "4"}).save()
        assert "saved version 3" in stale_editor.submit_button("action", "save_over").text

    def test_save_copy_keeps_both_problems(self, stale_editor):
        assert stale_editor.save("save_copy").latest.spec["text"] == "Mine."
        assert Problem.objects.count() == 2


def test_preview_marks_answers_and_diagnoses_mistake(author, store):
    editor = (
        EditorPage(author, store())
        .fill_fields({"1.slope": "0,6", "1.intercept": "5.8"})
        .submit_button("action", "mark")
    )
    slope, intercept, *_ = editor.response.context["preview"].card.parts
    assert (slope.result.verdict, intercept.result.verdict) == ("correct", "incorrect")
    assert intercept.mistake


def test_preview_variant_changes_only_on_request(author, store):
    editor = EditorPage(author, store(factories.RANDOM))
    first = editor.response.context["preview"].variant
    assert editor.submit_button("action", "refresh").response.context["preview"].variant == first
    assert editor.submit_button("action", "variant").response.context["preview"].variant != first
