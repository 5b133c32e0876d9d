"""Intervals of the form centre ± t* × standard error, and the mistakes that they share."""

from collections.abc import Callable

import numpy as np
import scipy

from engine.evaluation.context import VariantContext
from engine.families.linear_model.working import format_digits
from engine.families.shared import mistakes
from engine.families.shared.inference import compute_critical_t
from engine.quantities import Array, Mistake, Quantity, bind_inputs, stack_cells

LIMIT_COLUMNS = ("Lower limit", "Upper limit")
# A critical value that a two-decimal table cannot tell from the right one is not treated as a mistake.
_MIN_CRITICAL_DIFFERENCE = 0.005


def build_limits(centre: Array, margin: Array) -> Array:
    """Return (2, batch...): the lower and the upper limit, which are shown as one row."""
    return stack_cells(centre - margin, centre + margin)


def _mask_if_alike(wrong: Array, right: Array) -> Array:
    return np.where(np.abs(wrong - right) >= _MIN_CRITICAL_DIFFERENCE, wrong, np.nan)


CRITICAL_VALUES = (
    Quantity("_t_critical", lambda _df, confidence: compute_critical_t(_df, confidence, False), exact=True),
    Quantity("t_critical", lambda _t_critical: _t_critical, is_printed=True),
    Quantity(
        "_z_critical",
        lambda confidence, _t_critical: _mask_if_alike(
            scipy.special.ndtri(0.5 + confidence / 200), _t_critical
        ),
        exact=True,
    ),
    Quantity(
        "_t_critical_n_minus_1",
        lambda n, confidence, _t_critical: _mask_if_alike(
            compute_critical_t(n - 1, confidence, False), _t_critical
        ),
        exact=True,
    ),
    Quantity(
        "_t_critical_one_tail",
        lambda _df, confidence: scipy.special.stdtrit(_df, confidence / 100),
        exact=True,
    ),
)


def list_critical_value_mistakes(centre: str, error: str) -> tuple[Mistake, ...]:
    """Return the mistakes of an interval around the quantity `centre`, with the standard error `error`."""

    def bind_critical_value(name: str) -> Callable[..., Array]:
        return bind_inputs(
            [centre, error, name], lambda value, se, critical: build_limits(value, critical * se)
        )

    return (
        mistakes.Z_FOR_T.bind_formula(
            bind_critical_value("_z_critical"),
            "You used the normal value, such as 1.96. Since $s$ is estimated, use $t$ with the residual "
            "degrees of freedom.",
        ),
        mistakes.DF_N_MINUS_1.bind_formula(
            bind_critical_value("_t_critical_n_minus_1"),
            "You took $t$ with $n - 1$ degrees of freedom. Every coefficient uses up one, so subtract them "
            "all.",
        ),
        Mistake(
            "one_tailed_critical_value",
            "Critical value for one tail",
            bind_critical_value("_t_critical_one_tail"),
            "This $t^*$ leaves the whole error rate in one tail. An interval splits it between both tails.",
        ),
        mistakes.CRITICAL_VALUE_LEFT_OUT.bind_formula(
            bind_inputs([centre, error], build_limits),
            "This reaches one standard error each way. Multiply the standard error by the critical value.",
        ),
    )


def build_interval_working(name: str, centre: str, error: str) -> Callable[[VariantContext], str]:
    def render_working(context: VariantContext) -> str:
        [lower, upper] = context[name].tolist()
        values = {"centre": context[centre], "error": context[error], "lower": lower, "upper": upper}
        return context.render(
            r"With {{df}} residual degrees of freedom, $t^* = {{t_critical}}$. The interval is "
            r"${{centre}} \pm {{t_critical}} \times {{error}}$, which is from {{lower}} to {{upper}}.",
            **{key: format_digits(context, value) for key, value in values.items()},
        )

    return render_working
