"""What the problems teach, in teaching order. Every part of a problem exercises one skill."""

from engine.types import Skill

SKILLS: dict[str, Skill] = {
    skill.name: skill
    for skill in (
        Skill("sums", "Means and sums of squares"),
        Skill("line", "Fitting the least-squares line", ("sums",)),
        Skill("prediction", "Predictions and residuals", ("line",)),
        Skill("error-metrics", "Measuring prediction error", ("prediction",)),
        Skill("r-squared", "R² and correlation", ("error-metrics",)),
        Skill("correlation", "Reading scatter plots", ("r-squared",)),
        Skill("interpretation", "Saying what a fit means", ("prediction",)),
        Skill("residual-plots", "Reading residual plots", ("prediction",)),
        Skill("assumptions", "Assumptions and remedies", ("residual-plots",)),
        Skill("inference", "Inference for a slope", ("error-metrics",)),
        Skill("tests", "Hypothesis tests", ("inference",)),
        Skill("intervals", "Confidence and prediction intervals", ("inference",)),
        Skill("multiple-regression", "Multiple regression", ("interpretation",)),
        Skill("adjusted-r-squared", "Adjusted R²", ("r-squared",)),
        Skill("categorical-predictors", "Categorical predictors", ("multiple-regression",)),
        Skill("interactions", "Interactions", ("categorical-predictors",)),
        Skill("transformations", "Logarithms and polynomials", ("multiple-regression", "residual-plots")),
        Skill("model-choice", "Choosing between models", ("adjusted-r-squared",)),
        Skill("model-tests", "F tests, AIC and BIC", ("model-choice", "tests")),
        Skill("collinearity", "Collinearity", ("multiple-regression", "r-squared")),
        Skill("influence", "Outliers, leverage and influence", ("residual-plots", "inference")),
        Skill("bias-variance", "Bias and variance", ("error-metrics",)),
        Skill("validation", "Validation and cross-validation", ("bias-variance",)),
        Skill("regularisation", "Ridge and lasso", ("validation", "collinearity")),
        Skill("derivation", "Deriving the formulas", ("line",)),
        Skill("gradient-descent", "Gradient descent", ("derivation",)),
        Skill("logistic-regression", "Logistic regression", ("transformations",)),
    )
}
