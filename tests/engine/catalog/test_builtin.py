import json
import re
from collections import defaultdict

import numpy as np
import pytest

from engine.catalog.builtin import load_builtin_specs, load_course_outline
from engine.catalog.scenarios import SCENARIOS
from engine.catalog.skills import SKILLS
from engine.families import FAMILIES
from engine.parts import get_answer_type
from engine.problem import CompiledProblem
from engine.types import AnswerKind, Conventions, Verdict
from tests.engine.guessing import measure_strategy_credits

PROBLEMS = {slug: CompiledProblem(spec) for slug, spec in load_builtin_specs().items()}
WITH_OPTIONS = [
    slug
    for slug, problem in PROBLEMS.items()
    if any(not get_answer_type(task.kind).is_marked_by_staff for task in problem.handlers.values())
]


def render_page(problem, variant, answer_set):
    """All that a student reads, as HTML."""
    statement, explained = problem.render_statement(variant), problem.build_explanation(variant, answer_set)
    # A program's output keeps its own notation: R writes RSS in any course.
    exhibits = re.sub(
        r'(<pre class="software-output".*?)\bRSS\b', r"\1", statement.exhibits_html, flags=re.DOTALL
    )
    texts = [problem.spec.title, statement.text_html, exhibits, explained.figures_html]
    for question in statement.questions:
        solution = explained.solutions[question.part.name]
        texts += [question.part.label, question.prompt_html, *question.hints_html, *question.rows]
        texts += [option.html + option.text for option in question.options]
        texts += [solution.key_text, solution.working_html, solution.feedback_html]
    return " ".join(texts)


def test_builtin_bank_covers_every_family_and_part_kind():
    assert len(PROBLEMS) >= 110 and len(SCENARIOS) >= 12
    assert {problem.spec.family for problem in PROBLEMS.values()} == set(FAMILIES)
    assert {part.kind for problem in PROBLEMS.values() for part in problem.parts} == set(AnswerKind)
    assert len({problem.spec.title for problem in PROBLEMS.values()}) == len(PROBLEMS)


def test_builtin_bank_has_automatic_problems_at_two_difficulties_per_skill():
    difficulties = defaultdict(set)
    for problem in PROBLEMS.values():
        if all(not get_answer_type(part.kind).is_marked_by_staff for part in problem.parts):
            for skill in problem.spec.skills:
                difficulties[skill].add(problem.spec.difficulty)
    assert {skill for skill, levels in difficulties.items() if len(levels) > 1} == set(SKILLS)


def test_course_outline_covers_every_skill_without_manual_grading():
    by_kind = defaultdict(list)
    for quiz in load_course_outline():
        assert len(set(quiz.problems)) == len(quiz.problems)
        by_kind[quiz.kind] += [part for slug in quiz.problems for part in PROBLEMS[slug].parts]
    assert set(by_kind) == {"practice", "homework", "exam"}
    assert {part.skill for part in by_kind["practice"]} == set(SKILLS)
    assert [quiz.kind for quiz in load_course_outline()].count("practice") == 14
    exam_slugs = [slug for quiz in load_course_outline() if quiz.kind == "exam" for slug in quiz.problems]
    assert [slug for slug in exam_slugs if PROBLEMS[slug].family.has_download] == []
    assert all(
        not get_answer_type(part.kind).is_marked_by_staff for parts in by_kind.values() for part in parts
    )


@pytest.mark.parametrize("slug", PROBLEMS)
def test_builtin_problem_varies_and_renders_in_both_notations(slug):
    rng = np.random.default_rng(3)
    default_problem, other = (
        PROBLEMS[slug],
        CompiledProblem(load_builtin_specs()[slug], Conventions("rss", "df")),
    )
    for problem, other_notation in [
        (default_problem, r"RSS|TSS|β̂|<mover[^>]*><mi>β"),
        (other, r"\bSS[ET]\b|b[₀₁]|<mi>b</mi>"),
    ]:
        variants = problem.generate_variants(8, rng)
        for marks in problem.mark_answers(variants, problem.simulate_answers(variants, rng)):
            assert {mark.verdict for mark in marks.values()} <= {Verdict.CORRECT, Verdict.FOR_STAFF}
        answer_sets = problem.simulate_answers(variants, rng, slip_rate=0.5)
        pages = [
            render_page(problem, variant, answer_set)
            for variant, answer_set in zip(variants, answer_sets, strict=True)
        ]
        assert len(set(pages)) > 6
        assert not re.findall(rf"{other_notation}|\{{\{{|\bnan\b|undefined|\\[a-z]{{3}}", " ".join(pages))


@pytest.mark.parametrize("slug", WITH_OPTIONS)
def test_guessing_strategies_score_near_chance(slug):
    for part, credit_by_strategy in measure_strategy_credits(
        PROBLEMS[slug], 200, np.random.default_rng(5)
    ).items():
        assert max(credit_by_strategy.values()) < 0.7, part
        credit_by_strategy.pop("commonest key", None)  # knowing which options are never right is knowledge
        assert max(credit_by_strategy.values()) < credit_by_strategy["chance"] + 0.2, (
            part,
            credit_by_strategy,
        )


@pytest.mark.parametrize("slug", [slug for slug, problem in PROBLEMS.items() if problem.numeric])
def test_explanation_from_stored_remarks_equals_recomputed_explanation(slug):
    problem, rng = PROBLEMS[slug], np.random.default_rng(3)
    variants = problem.generate_variants(12, rng)
    answer_sets, remarks = problem.simulate_answers(variants, rng, 0.5), [{} for _ in variants]
    problem.mark_answers(variants, answer_sets, remarks)
    assert any(remarks)
    for variant, answer_set, stored in zip(
        variants, answer_sets, json.loads(json.dumps(remarks)), strict=True
    ):
        assert problem.build_explanation(variant, answer_set, stored) == problem.build_explanation(
            variant, answer_set
        )
