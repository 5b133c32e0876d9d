"""Simulates students who round at each step. It shares no code with the interval arithmetic that it tests."""

from collections.abc import Collection

import numpy as np

from engine.evaluation.graph import ExactValues
from engine.quantities import Array, Formula, Habit, Quantity, get_input_names


class StudentSimulator(dict[str, Array]):
    """Each simulated student's value by quantity, (cells..., variants), computed by a random route."""

    def __init__(
        self,
        exact_values: ExactValues,
        rng: np.random.Generator,
        *,
        habit: Habit | None = None,
        slip_rate: float = 0.0,
        error_quantities: Collection[str] = (),
    ) -> None:
        self.exact = exact_values
        self.precision = exact_values.precision
        self.rng = rng
        self.habit = habit
        self.slip_rate = slip_rate
        self.error_quantities = error_quantities
        # Half of the students use the minimum decimals throughout. The others vary them per step.
        self._varies = rng.random(exact_values.count) < 0.5
        self._habitual_extra = (
            rng.choice(habit.extra_decimals, exact_values.count) * self._varies if habit else 0
        )

    def __missing__(self, name: str) -> Array:
        quantity = self.exact.graph.quantities.get(name)
        if quantity is None or name in self.exact.input_names:
            return self.exact[name]
        with np.errstate(all="ignore"):
            value = self._compute_value(quantity)
            if name in self.error_quantities and self.slip_rate:
                value = self._apply_random_error(quantity, value)
            is_rounded = not (quantity.exact or self.precision.is_software)
            self[name] = value = self.round_value(quantity, value) if is_rounded else value
        return value

    def apply_formula(self, formula: Formula) -> Array:
        arguments = [self[name] for name in get_input_names(formula)]
        with np.errstate(all="ignore"):
            return formula(*arguments) + np.zeros(self.exact.count)

    def round_value(self, quantity: Quantity, value: Array) -> Array:
        if digits := self.precision.get_significant_digits(quantity.name):
            with np.errstate(all="ignore"):
                decimals = digits - 1 - np.floor(np.log10(np.abs(value) + (value == 0)))
        else:
            size, stated = (
                self.exact.get_magnitude(quantity.name),
                quantity.get_required_decimals(self.precision.digits),
            )
            is_small = (size > 1e-24) & (size < 0.5 * 10.0**-stated)
            decimals = np.where(is_small, 1 - np.floor(np.log10(np.where(is_small, size, 1))), stated)
        extra: Array | int = self.rng.integers(0, 3, value.shape) * self._varies
        if self.habit and quantity.name in self.habit.rounds and not self.habit.mixed:
            extra = self._habitual_extra
        scale = 10.0 ** (decimals + extra)
        with np.errstate(invalid="ignore"):  # a carried slip can overflow
            return np.round(value * scale) / scale + 0.0

    def get_answer(self, name: str) -> Array:
        """Return the value that each student submits for `name`, (cells..., variants)."""
        quantity = self.exact.graph.quantities[name]
        answer = self.round_value(quantity, self[name]) if self.precision.is_software else self[name]
        # Rounding can overshoot a key that lies on a bound, and nobody reports SSE = -0.01 for a perfect fit.
        bounds = quantity.key_bounds or quantity.bounds
        is_on_bound = np.isclose(self.exact[name], bounds[0], 1e-12, 0) | np.isclose(
            self.exact[name], bounds[1], 1e-12, 0
        )
        return np.where(is_on_bound, np.clip(answer, *bounds), answer)

    def _compute_value(self, quantity: Quantity) -> Array:
        if self.precision.is_software:
            is_affected = self.slip_rate and not self.exact.graph.get_ancestors(quantity.name).isdisjoint(
                self.error_quantities
            )
            return self.apply_formula(quantity.formula) if is_affected else self.exact[quantity.name]
        copied = frozenset((*self.habit.rounds, *self.habit.keeps) if self.habit else ())
        if quantity.name in copied:
            return self.exact[quantity.name]
        return self._apply_random_formula(
            self.exact.graph.list_formulas(quantity.name, copied, by_habit=True)
        )

    def _apply_random_formula(self, formulas: list[Formula]) -> Array:
        value = self.apply_formula(formulas[0])
        for formula_count, formula in enumerate(formulas[1:], start=2):
            other = self.apply_formula(formula)  # NaN where this route does not apply
            value = np.where(
                (self.rng.random(self.exact.count) < 1 / formula_count) & ~np.isnan(other), other, value
            )
        return value

    def _apply_random_error(self, quantity: Quantity, value: Array) -> Array:
        """Replace `value`, at `slip_rate`, with a known mistake if one applies, or else a random error."""
        offset = 20 * 10.0**-self.precision.digits * (value == 0)
        wrong = value * self.rng.uniform(0.5, 0.8, self.exact.count) - offset
        if quantity.mistakes:
            # A mistake may depend on a later quantity, so it is evaluated without errors.
            error_free = StudentSimulator(self.exact, self.rng)
            catalogued = error_free._apply_random_formula([mistake.formula for mistake in quantity.mistakes])
            wrong = np.where(np.isfinite(catalogued), catalogued, wrong)
        has_error = self.rng.random(self.exact.count) < self.slip_rate
        return np.where(has_error, wrong, value)

    def format_answers(self, quantity: Quantity) -> list[str] | list[list[str]]:
        """Return each variant's answer to `quantity` as text, or as a list of cells for a table."""
        columns = list(map(self.get_answer, quantity.column_quantities))
        return format_as_text(np.stack(columns, axis=1) if columns else self.get_answer(quantity.name))


def format_as_text(value: Array) -> list[str] | list[list[str]]:
    if value.ndim == 1:
        return [f"{number:.15g}" for number in value.tolist()]
    return [[f"{number:.15g}" for number in cells] for cells in value.reshape(-1, value.shape[-1]).T.tolist()]
