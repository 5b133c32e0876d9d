import re
from pathlib import Path

import numpy as np
import pytest

from engine.catalog.scenarios import SCENARIOS
from engine.catalog.skills import SKILLS
from engine.families import FAMILIES
from engine.parsing.formulas import FUNCTIONS
from engine.parsing.problem_files import dump_bank, load_bank
from engine.problem import CompiledProblem
from engine.types import ProblemError

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"
PAGES = {path: path.read_text(encoding="utf-8") for path in sorted(DOCS_DIRECTORY.rglob("*.md"))}
GUIDE = PAGES[DOCS_DIRECTORY / "problem-files.md"]
ALL_TEXT = "\n".join(PAGES.values())
EXAMPLES = [block for block in re.findall(r"```yaml\n(.*?)```", ALL_TEXT, re.DOTALL) if "family:" in block]


def find_quoted_names(text):
    return set(re.findall(r"`([\w-]+)[`(:]", text))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: re.search("title: (.*)", example)[1])
def test_guide_example_generates_and_marks_variants(example):
    bank = load_bank(example.encode(), CompiledProblem)
    assert load_bank(dump_bank(*bank).encode()) == bank
    for problem in map(CompiledProblem, bank.specs):
        rng = np.random.default_rng(1)
        variants = problem.generate_variants(30, rng)
        answers = problem.simulate_answers(variants, rng)
        verdicts = {
            mark.verdict for marks in problem.mark_answers(variants, answers) for mark in marks.values()
        }
        assert verdicts - {"for_staff"} == {"correct"}
        statement, explained = (
            problem.render_statement(variants[0]),
            problem.build_explanation(variants[0], answers[0]),
        )
        assert len(statement.questions) == len(explained.solutions) == len(problem.parts)
        assert not re.search(r"\{\{|undefined", f"{statement} {explained}")


def test_guide_error_message_matches_actual_error():
    [bank] = [example for example in EXAMPLES if "&usual" in example]
    with pytest.raises(ProblemError) as caught:
        load_bank(bank.replace("rmse", "rmes").encode(), CompiledProblem)
    assert str(caught.value).startswith(re.search(r"```text\n(.*)\n", GUIDE)[1])


def test_guide_lists_every_function_skill_and_scenario():
    assert {*FUNCTIONS, *SKILLS, *SCENARIOS} - find_quoted_names(ALL_TEXT) == set()


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_guide_lists_every_family_field_and_part(family):
    common = GUIDE.partition("## Wording")[0]
    # The section ends at the next heading of the same or a higher level.
    heading = re.search(rf"^(#+) [^\n`]*`{family.name}`", ALL_TEXT, re.MULTILINE)
    section = re.split(rf"\n#{{1,{len(heading[1])}}} ", ALL_TEXT[heading.end() :])[0]
    assert f"[`{family.name}`](" in PAGES[DOCS_DIRECTORY / "families.md"]
    assert {available_part.name for available_part in family.list_available_parts()} - find_quoted_names(
        section
    ) == set()
    assert set(family.spec_class.model_fields) - find_quoted_names(common + section) == set()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_between_pages_resolve(path):
    for target, anchor in re.findall(r"\]\(([\w./-]+\.md)?(?:#([\w-]+))?\)", PAGES[path]):
        text = (path.parent / (target or path.name)).read_text(encoding="utf-8")
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        anchors = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
        assert not anchor or anchor in anchors, (target, anchor)
