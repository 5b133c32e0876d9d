"""The schema of a problem's `figures`."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from engine.parsing.formulas import MAX_LENGTH as MAX_FORMULA
from engine.parsing.images import normalize_data_url

MAX_FIGURES = 12
MAX_SERIES = 8

ColumnText = Annotated[str, Field(min_length=1, max_length=MAX_FORMULA)]
PanelName = Literal["residuals", "qq", "scale_location", "leverage"]
FitName = Literal["none", "line", "line_by_group", "both", "quadratic", "smooth"]

# The editor shows such a field beside the required ones, and collapses the rest.
PROMINENT: dict[str, Any] = {"is_prominent": True}
_COLUMN_HELP = "A column's name, or a formula such as ln(y)."
_LABEL_HELP = "Empty uses the column's heading."

XColumn = Annotated[
    ColumnText, Field(title="Horizontal axis", description=_COLUMN_HELP, json_schema_extra=PROMINENT)
]
YColumn = Annotated[
    ColumnText, Field(title="Vertical axis", description=_COLUMN_HELP, json_schema_extra=PROMINENT)
]
XLabel = Annotated[str, Field(max_length=120, title="Horizontal axis label", description=_LABEL_HELP)]
YLabel = Annotated[str, Field(max_length=120, title="Vertical axis label", description=_LABEL_HELP)]

GroupColumn = Annotated[
    str,
    Field(
        max_length=MAX_FORMULA,
        title="Group by",
        description="A column of categories.",
        json_schema_extra=PROMINENT,
    ),
]
GroupLabels = Annotated[
    tuple[Annotated[str, Field(min_length=1, max_length=80)], ...],
    Field(max_length=12, title="Group names", description="For groups that are numbered 1, 2, 3 and so on."),
]


class FigureSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    name: str = Field(
        "", max_length=40, title="Figure name", description="Needed only to use it as an option of a choice."
    )
    caption: str = Field("", max_length=300, title="Caption")


class ScatterFigure(FigureSpec):
    model_config = ConfigDict(title="Scatter plot")

    kind: Literal["scatter"] = "scatter"
    x: XColumn = "x"
    y: YColumn = "y"
    group: GroupColumn = ""
    fit: FitName = Field(
        "none",
        title="Fit",
        json_schema_extra=PROMINENT
        | {
            "labels": {
                "line": "One least-squares line",
                "line_by_group": "A line for each group",
                "both": "A line for each group, and one for all",
                "quadratic": "A quadratic for each group",
                "smooth": "A smooth curve for each group",
            }
        },
    )
    group_labels: GroupLabels = ()
    x_label: XLabel = ""
    y_label: YLabel = ""


class BoxFigure(FigureSpec):
    model_config = ConfigDict(title="Box plots")

    kind: Literal["box"] = "box"
    y: YColumn = "y"
    group: GroupColumn = ""
    group_labels: GroupLabels = ()
    x_label: XLabel = ""
    y_label: YLabel = ""


class PairsFigure(FigureSpec):
    model_config = ConfigDict(title="Pairs plot")

    kind: Literal["pairs"] = "pairs"
    columns: tuple[ColumnText, ...] = Field(
        (),
        max_length=5,
        title="Columns",
        description="Two to five. Empty uses every numeric column.",
        json_schema_extra=PROMINENT,
    )


class RegressionFigure(FigureSpec):
    response: str = Field("", max_length=MAX_FORMULA, title="Response", description="Empty uses y.")
    predictors: tuple[ColumnText, ...] = Field(
        (), max_length=30, title="Predictors", description="Empty uses those of the problem."
    )


class DiagnosticsFigure(RegressionFigure):
    model_config = ConfigDict(title="Residual diagnostics")

    kind: Literal["diagnostics"] = "diagnostics"
    panels: tuple[PanelName, ...] = Field(
        ("residuals", "qq", "scale_location", "leverage"),
        min_length=1,
        max_length=4,
        title="Plots",
        json_schema_extra=PROMINENT
        | {
            "labels": {
                "residuals": "Residuals against fitted values",
                "qq": "Normal Q-Q",
                "scale_location": "Scale-location",
                "leverage": "Residuals against leverage",
            }
        },
    )
    number_points: bool = Field(False, title="Give the row numbers of the three most extreme points")


class CoefficientPathFigure(RegressionFigure):
    model_config = ConfigDict(title="Coefficient paths")

    kind: Literal["coefficient_path"] = "coefficient_path"
    penalty: Literal["lasso", "ridge"] = Field("lasso", title="Penalty", json_schema_extra=PROMINENT)


class ErrorCurveFigure(FigureSpec):
    model_config = ConfigDict(title="Error against complexity")

    kind: Literal["error_curve"] = "error_curve"
    x: ColumnText = Field("x", title="Predictor", description="Or the complexity, if you give the errors.")
    y: ColumnText = Field("y", title="Response")
    max_degree: int = Field(
        6,
        ge=2,
        le=12,
        title="Highest degree",
        description="It plots the training and leave-one-out errors of polynomials up to this degree.",
        json_schema_extra=PROMINENT,
    )
    errors: tuple[ColumnText, ...] = Field(
        (), max_length=MAX_SERIES, title="Your own errors", description="Columns to plot in their place."
    )
    x_label: XLabel = ""
    y_label: YLabel = ""


def _require_words(text: str) -> str:
    if not text.strip():
        raise ValueError("this is required")
    return text


class ImageFigure(FigureSpec):
    model_config = ConfigDict(title="Image")

    kind: Literal["image"] = "image"
    image: Annotated[str, AfterValidator(normalize_data_url)] = Field(
        title="Image file", json_schema_extra={"format": "image"}
    )
    alt: Annotated[str, AfterValidator(_require_words)] = Field(
        max_length=2000,
        title="Text alternative",
        description="What a student who cannot see the image needs, without giving the answer away.",
    )


FIGURE_MODELS: dict[str, Any] = {
    "scatter": ScatterFigure,
    "pairs": PairsFigure,
    "box": BoxFigure,
    "diagnostics": DiagnosticsFigure,
    "coefficient_path": CoefficientPathFigure,
    "error_curve": ErrorCurveFigure,
    "image": ImageFigure,
}
