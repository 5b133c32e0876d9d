"""Errors on held-out data: a test set, k folds, and one case at a time."""

from engine.families.shared import mistakes
from engine.families.shared.residuals import NON_NEGATIVE
from engine.quantities import Mistake, Quantity, bind_inputs, compute_clamped_sqrt, mean, total

_TRAINING_FOR_HELD_OUT = mistakes.MistakeType("training_error_used", "Used the training error")
_MEAN_OF_SQUARES = "This is the sum of the squared errors. Divide it by the number of cases."


def _build_set_error(name: str, other: str, other_set: Mistake) -> list[Quantity]:
    """Return the mean squared error of the set `name`, and its steps."""
    errors, squares, sse = f"{name}_errors", f"{name}_squares", f"{name}_sse"
    return [
        Quantity(
            f"{name}_predictions",
            bind_inputs(
                ["intercept", "slope", f"{name}_x"], lambda intercept, slope, x: intercept + slope * x
            ),
        ),
        Quantity(errors, bind_inputs([f"{name}_y", f"{name}_predictions"], lambda y, fitted: y - fitted)),
        Quantity(squares, bind_inputs([errors], lambda cells: cells * cells)),
        Quantity(sse, bind_inputs([squares], total)),
        Quantity(f"{name}_count", bind_inputs([f"{name}_x"], lambda x: total(x * 0 + 1)), exact=True),
        Quantity(
            f"{name}_mse",
            bind_inputs([sse, f"{name}_count"], lambda summed, count: summed / count),
            label=f"{name.capitalize()} error",
            skill="validation",
            prompt=f"Find the {name} error: the mean of the squared errors of this line on the {name} set.",
            working=f"On the {name} set the line predicts {{{{{name}_predictions}}}}, so the errors are "
            f"{{{{{errors}}}}}. Their mean square is "
            f"${{{{{sse}}}}} / {{{{{name}_count}}}} = {{{{{name}_mse}}}}$.",
            bounds=NON_NEGATIVE,
            mistakes=(
                other_set,
                Mistake(
                    "sets_pooled",
                    "Pooled the two sets",
                    bind_inputs(
                        [sse, f"{other}_sse", "training_count", "test_count"],
                        lambda first, second, count, other_count: (first + second) / (count + other_count),
                    ),
                    "This uses every row. Keep the two sets apart.",
                ),
                mistakes.SUM_FOR_MEAN.bind_formula(
                    bind_inputs([sse], lambda summed: summed), _MEAN_OF_SQUARES
                ),
                Mistake(
                    "root_taken",
                    "Took the square root",
                    bind_inputs([f"{name}_mse"], compute_clamped_sqrt),
                    "This is the root of the mean squared error.",
                ),
            ),
        ),
    ]


HOLDOUT = (
    *_build_set_error(
        "training",
        "test",
        Mistake(
            "test_error_used",
            "Used the test error",
            lambda test_squares: mean(test_squares),
            "These are the test rows. The training error uses the rows that the line was fitted to.",
        ),
    ),
    *_build_set_error(
        "test",
        "training",
        _TRAINING_FOR_HELD_OUT.bind_formula(
            lambda training_squares: mean(training_squares),
            "These are the rows that the line was fitted to. The test error uses those that it has not seen.",
        ),
    ),
)

K_FOLD = (
    Quantity("fold_size", lambda case_count, fold_count: case_count / fold_count, exact=True),
    Quantity(
        "training_size",
        lambda case_count, fold_size: case_count - fold_size,
        label="Cases in each fit",
        skill="validation",
        prompt="To how many {{cases}} is the model fitted in each round?",
        working="A fold holds ${{case_count}} / {{fold_count}} = {{fold_size}}$ {{cases}}. Each round "
        "holds one fold out and fits to the other ${{case_count}} - {{fold_size}} = {{training_size}}$.",
        exact=True,
        mistakes=(
            Mistake(
                "fitted_to_one_fold",
                "Fitted to one fold",
                lambda fold_size: fold_size,
                "That is one fold, which is held out. The model is fitted to all the others.",
            ),
            Mistake(
                "nothing_held_out",
                "Held nothing out",
                lambda case_count: case_count,
                "A model that is fitted to every case has none left to be judged on.",
            ),
        ),
    ),
    Quantity("fold_total", lambda held_out_errors: total(held_out_errors)),
    Quantity(
        "cv_error",
        lambda fold_total, fold_count: fold_total / fold_count,
        label="Cross-validation error",
        skill="validation",
        prompt="Find the cross-validation estimate of the mean squared error.",
        working="Each case is predicted once, by a fit that has not seen it. The folds are of one size, so "
        "take the mean of the errors on the held-out folds: ${{fold_total}} / {{fold_count}} = "
        "{{cv_error}}$.",
        bounds=NON_NEGATIVE,
        mistakes=(
            _TRAINING_FOR_HELD_OUT.bind_formula(
                lambda fitted_errors: mean(fitted_errors),
                "These errors are on the cases that each fit has seen, so they flatter it. Use the "
                "held-out folds.",
            ),
            mistakes.SUM_FOR_MEAN.bind_formula(
                lambda fold_total: fold_total, "This is the sum. Divide it by the number of folds."
            ),
            Mistake(
                "best_fold_used",
                "Took the best fold",
                lambda held_out_errors: held_out_errors.min(axis=0),
                "The best fold is a lucky one. Cross-validation averages over all of them.",
            ),
        ),
    ),
)

LEAVE_ONE_OUT = (
    Quantity(
        "loo_errors",
        lambda residuals, leverages: residuals / (1 - leverages),
        label="Leave-one-out errors",
        skill="validation",
        prompt="Find the error with which each case is predicted by a line fitted to the others.",
        columns=("Error",),
        working="No refit is needed. A case pulls the line towards itself by its leverage, so without it "
        "the error is $e / (1 - h)$. That gives {{loo_errors}}.",
        mistakes=(
            _TRAINING_FOR_HELD_OUT.bind_formula(
                lambda residuals: residuals, "These are the residuals of a fit that has seen each case."
            ),
            Mistake(
                "leverage_multiplied",
                "Multiplied by 1 − h",
                lambda residuals, leverages: residuals * (1 - leverages),
                "Leaving a case out makes its error larger, so divide by $1 - h$.",
            ),
            Mistake(
                "leverage_rooted",
                "Divided by the root of 1 − h",
                lambda residuals, leverages: residuals / compute_clamped_sqrt(1 - leverages),
                "The root belongs to standardised residuals. Here divide by $1 - h$ itself.",
            ),
        ),
    ),
    Quantity("loo_squares", lambda loo_errors: loo_errors * loo_errors),
    Quantity("loo_sse", lambda loo_squares: total(loo_squares)),
    Quantity(
        "loocv_mse",
        lambda loo_sse, loo_count: loo_sse / loo_count,
        label="Leave-one-out MSE",
        skill="validation",
        prompt="Find the leave-one-out estimate of the mean squared error.",
        working="Square the leave-one-out errors, and take their mean: ${{loo_sse}} / {{loo_count}} = "
        "{{loocv_mse}}$.",
        bounds=NON_NEGATIVE,
        mistakes=(
            _TRAINING_FOR_HELD_OUT.bind_formula(
                lambda residuals: mean(residuals * residuals),
                "This is the mean square of the ordinary residuals, which is the training error.",
            ),
            mistakes.SUM_FOR_MEAN.bind_formula(lambda loo_sse: loo_sse, _MEAN_OF_SQUARES),
        ),
    ),
)
