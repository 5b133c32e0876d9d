import re
from pathlib import Path

import numpy as np
from pytest import approx

from engine.audit import audit_problem
from engine.families import FAMILIES
from tests.engine.support import build_problem, strip_html

GUIDE = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")


def test_guide_examples_define_working_family(monkeypatch):
    names = {"__name__": __name__}
    exec("\n".join(re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)), names)
    monkeypatch.setitem(FAMILIES, "through-origin", names["ThroughOrigin"])
    compiled = build_problem(family="through-origin")
    report = audit_problem(compiled, 300, np.random.default_rng(0))
    assert (report.variants, report.faults, report.notes) == (300, [], [])

    variant = {"data": {"x": [1, 2, 3], "y": [5, 4, 6]}}
    right, wrong = (
        marks["slope"]
        for marks in compiled.mark_answers([variant] * 2, [{"slope": "2.21"}, {"slope": "2.5"}])
    )
    assert (right.credit, wrong.credit, wrong.mistake) == (1, 0, "ratio_of_sums")
    solution = compiled.build_explanation(variant, {}).solutions["slope"]
    assert float(solution.key_text) == approx(31 / 14, abs=1e-3)
    assert "xy=31" in strip_html(solution.working_html)
