"""Mistakes that several quantities share. Each id and label is declared here once."""

from typing import NamedTuple

from engine.quantities import Formula, Mistake


class MistakeType(NamedTuple):
    name: str  # stored with marks, so it never changes
    label: str

    def bind_formula(self, formula: Formula, feedback: str) -> Mistake:
        """Return this mistake for one quantity, where `formula` gives the wrong value."""
        return Mistake(self.name, self.label, formula, feedback)


COEFFICIENTS_EXCHANGED = MistakeType("coefficients_exchanged", "Slope and intercept exchanged")
CRITICAL_VALUE_LEFT_OUT = MistakeType("critical_value_left_out", "Critical value left out")
DERIVATIVE_FACTOR = MistakeType("derivative_factor", "Lost the factor of 2")
DERIVATIVE_SIGN = MistakeType("derivative_sign", "Lost the derivative's sign")
DF_N_MINUS_1 = MistakeType("df_n_minus_1", "n − 1 degrees of freedom")
DIVIDED_BY_N = MistakeType("divided_by_n", "Divided by n")
DIVIDED_BY_N_MINUS_1 = MistakeType("divided_by_n_minus_1", "Divided by n − 1")
EXPLAINED_SUM = MistakeType("explained_sum", "The explained sum of squares")
INTERCEPT_LEFT_OUT = MistakeType("intercept_left_out", "Intercept left out")
MEANS_NOT_SUBTRACTED = MistakeType("means_not_subtracted", "Means not subtracted")
NOISE_NOT_SQUARED = MistakeType("noise_not_squared", "Used σ for σ²")
ONE_TAIL_FOR_TWO = MistakeType("one_tail_for_two", "One tail for two")
OTHER_MSE_CONVENTION = MistakeType("other_mse_convention", "Another book's divisor")
RATIO_INVERTED = MistakeType("ratio_inverted", "Ratio upside down")
RESIDUAL_REVERSED = MistakeType("residual_reversed", "Residual the wrong way round")
ROOT_LEFT_OUT = MistakeType("root_left_out", "Square root left out")
SUM_FOR_MEAN = MistakeType("sum_for_mean", "Sum not divided")
SUMS_EXCHANGED = MistakeType("sums_exchanged", "SSE and SST exchanged")
WRONG_SIGN = MistakeType("wrong_sign", "Wrong sign")
X_IN_WRONG_UNITS = MistakeType("x_in_wrong_units", "x in the wrong units")
Z_FOR_T = MistakeType("z_for_t", "Normal value for t")
