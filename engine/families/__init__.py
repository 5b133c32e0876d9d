"""Registry of problem families, keyed by the `family` name in problem files."""

from typing import Any

from engine.families.anscombe.family import AnscombeFamily
from engine.families.assumptions.family import AssumptionsFamily
from engine.families.base import Family
from engine.families.bias_variance.family import BiasVarianceFamily
from engine.families.collinearity.family import CollinearityFamily
from engine.families.correlation.family import CorrelationFamily
from engine.families.custom.family import CustomFamily
from engine.families.derivation.family import DerivationFamily
from engine.families.error_metrics.family import ErrorMetricsFamily
from engine.families.fit_summary.family import FitSummaryFamily
from engine.families.gradient_descent.family import GradientDescentFamily
from engine.families.hypothesis_test.family import HypothesisTestFamily
from engine.families.influence.family import InfluenceFamily
from engine.families.interpretation.family import InterpretationFamily
from engine.families.linear_model.family import LinearModelFamily
from engine.families.logistic_regression.family import LogisticRegressionFamily
from engine.families.model_comparison.family import ModelComparisonFamily
from engine.families.multiple_regression.family import MultipleRegressionFamily
from engine.families.residual_pattern.family import ResidualPatternFamily
from engine.families.ridge_lasso.family import RidgeLassoFamily
from engine.families.simple_regression.family import SimpleRegressionFamily
from engine.families.validation.family import ValidationFamily

_IN_TEACHING_ORDER: tuple[type[Family[Any]], ...] = (
    SimpleRegressionFamily,
    ErrorMetricsFamily,
    FitSummaryFamily,
    CorrelationFamily,
    AnscombeFamily,
    ModelComparisonFamily,
    ResidualPatternFamily,
    HypothesisTestFamily,
    MultipleRegressionFamily,
    LinearModelFamily,
    CollinearityFamily,
    InfluenceFamily,
    InterpretationFamily,
    AssumptionsFamily,
    BiasVarianceFamily,
    LogisticRegressionFamily,
    ValidationFamily,
    RidgeLassoFamily,
    DerivationFamily,
    GradientDescentFamily,
    CustomFamily,
)

FAMILIES = {family.name: family for family in _IN_TEACHING_ORDER}
