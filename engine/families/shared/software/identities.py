"""The identities by which a student recovers a blank cell of the output. The most direct ones come first."""

from typing import NamedTuple

import numpy as np
import scipy

from engine.quantities import Array, Formula, bind_inputs, total
from engine.stats.least_squares import compute_p_value


class Identity(NamedTuple):
    target: str
    formula: Formula
    working: str = ""  # empty where the target's own worked step says the same


def _list_coefficient_identities(statistics: str, letter: str) -> list[Identity]:
    return [
        Identity(
            "coefficients",
            bind_inputs([statistics, "standard_errors"], np.multiply),
            f"Since ${letter}$ is the estimate over its standard error, a blank estimate is ${letter}$ "
            "times the "
            "standard error.",
        ),
        Identity(
            "standard_errors",
            bind_inputs(["coefficients", statistics], np.divide),
            f"Since ${letter}$ is the estimate over its standard error, a blank standard error is the "
            "estimate "
            f"over ${letter}$.",
        ),
        Identity(statistics, bind_inputs(["coefficients", "standard_errors"], np.divide)),
    ]


def _select_row(values: Array, index: Array) -> Array:
    return values[index.astype(int), np.arange(len(index))]


LINEAR_IDENTITIES = (
    *_list_coefficient_identities("t_statistics", "t"),
    Identity("t_statistic", bind_inputs(["t_statistics", "_term"], _select_row)),
    Identity("p_values", lambda t_statistics, df: compute_p_value(t_statistics, df)),
    Identity(
        "sse",
        lambda anova_sums: anova_sums[-1],
        r"The last row of the ANOVA table has $\mathrm{SSE} = {{sse}}$.",
    ),
    Identity(
        "sse",
        lambda rse, df: rse**2 * df,
        r"The residual standard error is $s = \sqrt{\mathrm{SSE} / \text{df}}$, so "
        r"$$\mathrm{SSE} = s^2 \times \text{df} = {{rse}}^2 \times {{df}} = {{sse}}$$",
    ),
    Identity(
        "sse",
        lambda mse_error, df: mse_error * df,
        r"$$\mathrm{SSE} = s^2 \times \text{df} = {{mse_error}} \times {{df}} = {{sse}}$$",
    ),
    Identity(
        "sse",
        lambda reduced_sse, extra_sum: reduced_sse - extra_sum,
        r"The added terms lower the reduced model's sum to ${{reduced_sse}} - {{extra_sum}} = {{sse}}$.",
    ),
    Identity(
        "mse_error",
        lambda anova_mean_squares: anova_mean_squares[-1],
        "The last row of the ANOVA table has the residual mean square, $s^2 = {{mse_error}}$.",
    ),
    Identity(
        "mse_error", lambda rse: rse**2, "The residual mean square is $s^2 = {{rse}}^2 = {{mse_error}}$."
    ),
    Identity("mse_error", lambda sse, df: sse / df),
    Identity(
        "rse",
        lambda mse_error: np.sqrt(mse_error),
        r"Take the root of the residual mean square: $s = \sqrt{ {{mse_error}} } = {{rse}}$.",
    ),
    Identity("rse", lambda sse, df: np.sqrt(sse / df)),
    Identity(
        "sst",
        lambda anova_sums: total(anova_sums),
        r"All the sums of squares in the ANOVA table add up to $\mathrm{SST} = {{sst}}$.",
    ),
    Identity(
        "sst",
        lambda sse, r_squared: sse / (1 - r_squared),
        r"Since $R^2 = 1 - \mathrm{SSE} / \mathrm{SST}$,"
        r"$$\mathrm{SST} = \frac{\mathrm{SSE}}{1 - R^2} = \frac{ {{sse}} }{1 - {{r_squared}} } = {{sst}}$$",
    ),
    Identity(
        "ssr",
        lambda anova_sums: total(anova_sums[:-1]),
        r"The terms' sums of squares in the ANOVA table add up to $\mathrm{SSR} = {{ssr}}$.",
    ),
    Identity("ssr", lambda sst, sse: sst - sse),
    Identity(
        "ssr",
        lambda f_statistic, k, mse_error: f_statistic * k * mse_error,
        r"Since $F = (\mathrm{SSR} / k) / s^2$, "
        r"$$\mathrm{SSR} = {{f_statistic}} \times {{k}} \times {{mse_error}} = {{ssr}}$$",
    ),
    Identity("r_squared", lambda sse, sst: 1 - sse / sst),
    Identity(
        "r_squared",
        lambda ssr, sst: ssr / sst,
        r"$$R^2 = \frac{\mathrm{SSR}}{\mathrm{SST}} = \frac{ {{ssr}} }{ {{sst}} } = {{r_squared}}$$",
    ),
    Identity(
        "r_squared",
        lambda adj_r_squared, df, df_total: 1 - (1 - adj_r_squared) * df / df_total,
        r"Undo the adjustment:"
        r"$$R^2 = 1 - (1 - {{adj_r_squared:()}}) \times \frac{ {{df}} }{ {{df_total}} } = {{r_squared}}$$",
    ),
    Identity(
        "r_squared",
        lambda f_statistic, k, df: f_statistic * k / (f_statistic * k + df),
        r"$$R^2 = \frac{kF}{kF + \text{df}} = \frac{ {{k}} \times {{f_statistic}} }"
        r"{ {{k}} \times {{f_statistic}} + {{df}} } = {{r_squared}}$$",
    ),
    Identity("adj_r_squared", lambda r_squared, df, df_total: 1 - (1 - r_squared) * df_total / df),
    Identity(
        "adj_r_squared",
        lambda mse_error, sst, df_total: 1 - mse_error * df_total / sst,
        r"$$R^2_\text{adj} = 1 - \frac{s^2}{\mathrm{SST} / {{df_total}} } = 1 - \frac{ {{mse_error}} }"
        r"{ {{sst}} / {{df_total}} } = {{adj_r_squared}}$$",
    ),
    Identity(
        "f_statistic",
        lambda r_squared, k, df: r_squared / k / (1 - r_squared) * df,
        r"$$F = \frac{R^2 / k}{(1 - R^2) / \text{df}} = \frac{ {{r_squared}} / {{k}} }"
        r"{(1 - {{r_squared}}) / {{df}} } = {{f_statistic}}$$",
    ),
    Identity("f_statistic", lambda ssr, k, mse_error: ssr / k / mse_error),
    Identity("f_p_value", lambda f_statistic, k, df: scipy.special.fdtrc(k, df, f_statistic)),
    Identity(
        "anova_sums",
        lambda anova_mean_squares, anova_df: anova_mean_squares * anova_df,
        "A blank sum of squares is its row's mean square times its degrees of freedom.",
    ),
    Identity("anova_mean_squares", lambda anova_sums, anova_df: anova_sums / anova_df),
    Identity("anova_f", lambda anova_mean_squares: anova_mean_squares[:-1] / anova_mean_squares[-1]),
    Identity(
        "anova_p_values", lambda anova_f, anova_df: scipy.special.fdtrc(anova_df[:-1], anova_df[-1], anova_f)
    ),
    Identity(
        "reduced_sse",
        lambda sse, extra_sum: sse + extra_sum,
        "Without the added terms, the sum rises to ${{sse}} + {{extra_sum}} = {{reduced_sse}}$.",
    ),
    Identity("extra_sum", lambda reduced_sse, sse: reduced_sse - sse),
    Identity("partial_f", lambda extra_sum, extra_df, mse_error: extra_sum / extra_df / mse_error),
    Identity(
        "partial_f_p_value", lambda partial_f, extra_df, df: scipy.special.fdtrc(extra_df, df, partial_f)
    ),
    Identity("log_likelihood", lambda sse, n: -n / 2 * (np.log(2 * np.pi * sse / n) + 1)),
    Identity("aic", lambda log_likelihood, coefficient_count: 2 * (coefficient_count + 1 - log_likelihood)),
    Identity(
        "bic",
        lambda log_likelihood, coefficient_count, n: np.log(n) * (coefficient_count + 1) - 2 * log_likelihood,
    ),
)

LOGISTIC_IDENTITIES = (
    *_list_coefficient_identities("z_statistics", "z"),
    Identity("z_statistic", bind_inputs(["z_statistics", "_term"], _select_row)),
    Identity("p_values", lambda z_statistics: 2 * scipy.special.ndtr(-np.abs(z_statistics))),
    Identity(
        "deviance",
        lambda log_likelihood: -2 * log_likelihood,
        r"The deviance is $-2$ times the log-likelihood: $-2 \times {{log_likelihood:()}} = {{deviance}}$.",
    ),
    Identity(
        "deviance",
        lambda aic, coefficient_count: aic - 2 * coefficient_count,
        r"AIC adds 2 for each coefficient, so the deviance is ${{aic}} - 2 \times {{coefficient_count}} "
        r"= {{deviance}}$.",
    ),
    Identity(
        "null_deviance",
        lambda null_log_likelihood: -2 * null_log_likelihood,
        r"The null deviance is $-2$ times LL-Null: $-2 \times {{null_log_likelihood:()}} = "
        r"{{null_deviance}}$.",
    ),
    Identity("aic", lambda deviance, coefficient_count: deviance + 2 * coefficient_count),
    Identity("pseudo_r_squared", lambda deviance, null_deviance: 1 - deviance / null_deviance),
    Identity("deviance_drop", lambda deviance, null_deviance: null_deviance - deviance),
    Identity("deviance_p_value", lambda deviance_drop, k: scipy.special.chdtrc(k, deviance_drop)),
)
