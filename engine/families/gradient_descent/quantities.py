"""Steps of gradient descent on the loss J = `loss_factor` × Σe²."""

import numpy as np

from engine.families.shared import mistakes
from engine.families.shared.residuals import NON_NEGATIVE, REVERSED
from engine.quantities import Array, Mistake, Quantity, bind_inputs, total

_MEAN_FACTOR = mistakes.MistakeType("loss_factor", "Wrong factor of 1/n")
_UPHILL = mistakes.MistakeType("stepped_uphill", "Stepped up the gradient")
_SIGN = "Raising a coefficient lowers the residuals, so the chain rule brings a minus sign."
_TWO = (
    "Check the factor of 2. Differentiating a square brings one down, and the loss may or may not cancel it."
)
_N = "Check whether this loss divides by $n$. Its derivative does the same."
_DOWNHILL = "The gradient points uphill, so a step subtracts it."


def _toggle_mean(loss_factor: Array, n: Array) -> Array:
    """Return the factor that a student applies who omits the loss's 1/n, or adds one that it lacks."""
    return np.where(loss_factor == 1, 1 / n, n)


def _toggle_two(loss_factor: Array, n: Array) -> Array:
    """Return the factor that a student applies who omits the 2, or keeps one that the loss cancels."""
    return np.where(loss_factor * n < 0.75, 2, 0.5)


def _build_step(coefficient: str, symbol: str, summed: str, sum_tex: str, *others: Mistake) -> list[Quantity]:
    """Return the gradient in `coefficient`, a multiple of the quantity `summed`, and its update."""
    gradient, change = f"{coefficient}_gradient", f"{coefficient}_change"
    start, updated = f"start_{coefficient}", f"new_{coefficient}"
    return [
        Quantity(
            gradient,
            bind_inputs(["loss_factor", summed], lambda factor, value: -2 * factor * value),
            label=f"Gradient in the {coefficient}",
            skill="gradient-descent",
            prompt=rf"Find $\partial J / \partial {symbol}$ at the start.",
            working=rf"$$\frac{{\partial J}}{{\partial {symbol}}} = -{{{{gradient_factor}}}} {sum_tex} = "
            rf"{{{{gradient_multiplier}}}} \times {{{{{summed}:()}}}} = {{{{{gradient}}}}}$$",
            working_inputs=(summed,),
            mistakes=(
                mistakes.DERIVATIVE_SIGN.bind_formula(bind_inputs([gradient], np.negative), _SIGN),
                mistakes.DERIVATIVE_FACTOR.bind_formula(
                    bind_inputs(
                        [gradient, "loss_factor", "n"], lambda value, *loss: value * _toggle_two(*loss)
                    ),
                    _TWO,
                ),
                _MEAN_FACTOR.bind_formula(
                    bind_inputs(
                        [gradient, "loss_factor", "n"], lambda value, *loss: value * _toggle_mean(*loss)
                    ),
                    _N,
                ),
                *others,
            ),
        ),
        Quantity(change, bind_inputs(["rate", gradient], np.multiply)),
        Quantity(
            updated,
            bind_inputs([start, change], np.subtract),
            label=f"{coefficient.capitalize()} after one step",
            skill="gradient-descent",
            prompt=f"Find ${symbol}$ after one step.",
            working=rf"Step against the gradient: ${symbol} = {{{{{start}}}}} - {{{{rate}}}} \times "
            rf"{{{{{gradient}:()}}}} = {{{{{updated}}}}}$.",
            mistakes=(
                _UPHILL.bind_formula(bind_inputs([start, change], np.add), _DOWNHILL),
                Mistake(
                    "rate_left_out",
                    "Learning rate left out",
                    bind_inputs([start, gradient], np.subtract),
                    "Multiply the gradient by the learning rate before you subtract it.",
                ),
                Mistake(
                    "step_for_value",
                    "Gave the step for the new value",
                    bind_inputs([change], np.negative),
                    "This is the change. Add it to the starting value.",
                ),
            ),
        ),
    ]


QUANTITIES = (
    Quantity(
        "residuals",
        lambda x, y, start_intercept, start_slope: y - start_intercept - start_slope * x,
        label="Residuals at the start",
        skill="prediction",
        prompt=r"Find each residual, $e = y - \hat y$, at the start.",
        working=r"The residuals at the start, $e = y - \hat y$, are {{residuals}}.",
        columns=("$e$",),
        exact=True,
        mistakes=(mistakes.RESIDUAL_REVERSED.bind_formula(lambda residuals: -residuals, REVERSED),),
    ),
    Quantity("sse", lambda residuals: total(residuals * residuals), exact=True),
    Quantity("residual_total", lambda residuals: total(residuals), exact=True),
    Quantity("weighted_total", lambda x, residuals: total(x * residuals), exact=True),
    Quantity("sum_xx", lambda x: total(x * x), exact=True),
    Quantity("gradient_multiplier", lambda loss_factor: -2 * loss_factor, exact=True),
    Quantity(
        "loss",
        lambda loss_factor, sse: loss_factor * sse,
        label="Loss at the start",
        skill="gradient-descent",
        prompt="Find the loss $J$ at the start.",
        working=r"The squared residuals add up to {{sse}}, so $J = {{loss_factor}} \times {{sse}} = "
        "{{loss}}$.",
        bounds=NON_NEGATIVE,
        mistakes=(
            _MEAN_FACTOR.bind_formula(
                lambda loss, loss_factor, n: loss * _toggle_mean(loss_factor, n),
                "Check what this loss divides by.",
            ),
        ),
    ),
    *_build_step("intercept", "b_0", "residual_total", r"\sum e"),
    *_build_step(
        "slope",
        "b_1",
        "weighted_total",
        r"\sum xe",
        Mistake(
            "chain_rule_slip",
            "Slipped in the chain rule",
            lambda loss_factor, residual_total: -2 * loss_factor * residual_total,
            "$b_1$ is multiplied by $x$ in the prediction, so the chain rule brings a factor of $x$.",
        ),
    ),
    Quantity("new_rises", lambda x, new_slope: new_slope * x),
    Quantity("new_residuals", lambda y, new_intercept, new_rises: y - new_intercept - new_rises),
    Quantity("new_squares", lambda new_residuals: new_residuals * new_residuals),
    Quantity("new_sse", lambda new_squares: total(new_squares)),
    Quantity(
        "new_loss",
        lambda loss_factor, new_sse: loss_factor * new_sse,
        label="Loss after one step",
        skill="gradient-descent",
        prompt="Find the loss $J$ after that step.",
        working=r"The residuals are now {{new_residuals}}, so $J = {{loss_factor}} \times {{new_sse}} = "
        "{{new_loss}}$. It was {{loss}}.",
        working_inputs=("new_intercept", "new_slope"),
        bounds=NON_NEGATIVE,
    ),
    # For a line through the origin.
    Quantity("optimum", lambda x, y, sum_xx: total(x * y) / sum_xx, exact=True),
    Quantity("curvature", lambda loss_factor, sum_xx: 2 * loss_factor * sum_xx),
    Quantity("multiplier", lambda rate, curvature: 1 - rate * curvature, exact=True),
    Quantity(
        "max_rate",
        lambda curvature: 2 / curvature,
        label="Largest learning rate",
        skill="gradient-descent",
        prompt="Find the learning rate above which these steps diverge.",
        working=r"The second derivative is $J'' = {{gradient_factor}} \sum x^2 = {{curvature}}$. Each step "
        r"multiplies the distance to the best slope by $1 - \alpha J''$, which falls below $-1$ where "
        r"$\alpha > 2 / J'' = {{max_rate}}$.",
        bounds=NON_NEGATIVE,
        mistakes=(
            mistakes.DERIVATIVE_FACTOR.bind_formula(
                lambda curvature: 1 / curvature,
                "At half of the limit, one step lands on the minimum. Check the factors of 2 in $|1 - "
                r"\alpha J''| < 1$.",
            ),
            _MEAN_FACTOR.bind_formula(
                lambda curvature, loss_factor, n: 2 / curvature / _toggle_mean(loss_factor, n), _N
            ),
        ),
    ),
)
