from dataclasses import replace

import pytest

from engine.evaluation.graph import GraphError, QuantityGraph
from engine.families.error_metrics.family import ErrorMetricsFamily
from engine.quantities import Quantity, Route
from tests.engine.support import build_problem

DOUBLE = Quantity("double", lambda x: 2 * x)


@pytest.mark.parametrize(
    ("quantities", "message"),
    [
        ([DOUBLE, replace(DOUBLE)], "'double' is declared twice"),
        ([replace(DOUBLE, label="Double")], "'double' has a label, but the unknown skill ''"),
        ([DOUBLE, Quantity("x", lambda double: double / 2)], "cycle: (double → x → double|x → double → x)"),
        ([replace(DOUBLE, routes=(Route(lambda double: double),))], "cycle: double → double"),
    ],
)
def test_graph_rejects_invalid_declarations(quantities, message):
    with pytest.raises(GraphError, match=message):
        QuantityGraph(quantities)


def test_problem_rejects_unknown_input_when_it_compiles(monkeypatch):
    misspelled = Quantity("mae", lambda predictd: predictd, label="MAE", skill="error-metrics")
    monkeypatch.setattr(ErrorMetricsFamily, "declare", lambda family: [misspelled])
    with pytest.raises(GraphError, match="'mae' has the unknown input 'predictd'"):
        build_problem("mae", family="error-metrics")
