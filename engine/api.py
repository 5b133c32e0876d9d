"""The engine's public interface. `quizzes` and `config` import the engine only through this module."""

from engine.analytics.item_analysis import PartStatistics, compute_part_statistics
from engine.analytics.mastery import MasteryLevel, choose_next_skill, list_unmet_prerequisites
from engine.analytics.similarity import AnswerIndex, ValueMatch, iter_similarity_matches
from engine.audit import audit_problem
from engine.catalog.builtin import load_builtin_specs, load_course_outline
from engine.catalog.datasets import BUNDLED_DATASETS, load_dataset_columns
from engine.catalog.scenarios import SCENARIOS
from engine.catalog.skills import SKILLS
from engine.evaluation.dataset_rows import Columns, attach_data, detach_data, inline_data
from engine.evaluation.graph import ExactValues
from engine.exports.data_files import FORMULA_SIGN, add_formula_guards, build_data_rows
from engine.exports.types import ExportError, ExportSource
from engine.exports.writer import EXPORT_FORMATS, MAX_EXPORT_VARIANTS, validate_export_size, write_questions
from engine.families import FAMILIES
from engine.families.base import AvailablePart
from engine.families.shared.dataset_family import DatasetFamily
from engine.families.shared.datasets import (
    MAX_CATEGORY_LENGTH,
    MAX_COLUMNS,
    MISSING,
    MISSING_CATEGORIES,
    DataSet,
    DataSpec,
)
from engine.families.shared.model_outline import ModelOutline, find_model_columns
from engine.parsing.decoding import ENCODING_LABELS, DecodedText, decode_text
from engine.parsing.formulas import FUNCTIONS
from engine.parsing.images import MAX_IMAGE_BYTES, encode_data_url, normalize_data_url
from engine.parsing.numbers import PLAIN_DECIMAL, count_significant_digits, parse_number
from engine.parsing.problem_files import MAX_BYTES, MAX_PROBLEMS, dump_bank, dump_problem, load_bank
from engine.parts import get_answer_type
from engine.parts.base import GAPS, ILLEGIBLE, AnswerType, CellError
from engine.parts.file import (
    FILE_TYPES,
    FileReference,
    UploadLimits,
    format_file_references,
    format_file_size,
    parse_file_references,
)
from engine.parts.handlers.upload import UploadHandler
from engine.parts.text import parse_staff_points
from engine.problem import INVALID_VARIANT_ERRORS, CompiledProblem
from engine.rendering.mathml import add_aria_label
from engine.rendering.number_formatting import format_number
from engine.rendering.plots import PlotLine, plot_bars, plot_histogram, plot_scatter, plot_timeline
from engine.rendering.plots.axes import build_axis
from engine.rendering.plots.canvas import PlotCanvas, get_series_class
from engine.rendering.plots.standalone import convert_plot_to_svg
from engine.specs import MAX_ROWS
from engine.stats.least_squares import LeastSquaresFit
from engine.text import TextError, render, render_plain, to_html
from engine.types import (
    Answer,
    Answers,
    Conventions,
    InputNote,
    Mark,
    Part,
    ProblemError,
    Question,
    Remarks,
    Solution,
    Statement,
    Variant,
    Verdict,
)

__all__ = [
    "BUNDLED_DATASETS",
    "ENCODING_LABELS",
    "EXPORT_FORMATS",
    "FAMILIES",
    "FILE_TYPES",
    "FORMULA_SIGN",
    "FUNCTIONS",
    "GAPS",
    "ILLEGIBLE",
    "INVALID_VARIANT_ERRORS",
    "MAX_BYTES",
    "MAX_CATEGORY_LENGTH",
    "MAX_COLUMNS",
    "MAX_EXPORT_VARIANTS",
    "MAX_IMAGE_BYTES",
    "MAX_PROBLEMS",
    "MAX_ROWS",
    "MISSING",
    "MISSING_CATEGORIES",
    "PLAIN_DECIMAL",
    "SCENARIOS",
    "SKILLS",
    "Answer",
    "AnswerIndex",
    "AnswerType",
    "Answers",
    "AvailablePart",
    "CellError",
    "Columns",
    "CompiledProblem",
    "Conventions",
    "DataSet",
    "DataSpec",
    "DatasetFamily",
    "DecodedText",
    "ExactValues",
    "ExportError",
    "ExportSource",
    "FileReference",
    "InputNote",
    "LeastSquaresFit",
    "Mark",
    "MasteryLevel",
    "ModelOutline",
    "Part",
    "PartStatistics",
    "PlotCanvas",
    "PlotLine",
    "ProblemError",
    "Question",
    "Remarks",
    "Solution",
    "Statement",
    "TextError",
    "UploadHandler",
    "UploadLimits",
    "ValueMatch",
    "Variant",
    "Verdict",
    "add_aria_label",
    "add_formula_guards",
    "attach_data",
    "audit_problem",
    "build_axis",
    "build_data_rows",
    "choose_next_skill",
    "compute_part_statistics",
    "convert_plot_to_svg",
    "count_significant_digits",
    "decode_text",
    "detach_data",
    "dump_bank",
    "dump_problem",
    "encode_data_url",
    "find_model_columns",
    "format_file_references",
    "format_file_size",
    "format_number",
    "get_answer_type",
    "get_series_class",
    "inline_data",
    "iter_similarity_matches",
    "list_unmet_prerequisites",
    "load_bank",
    "load_builtin_specs",
    "load_course_outline",
    "load_dataset_columns",
    "normalize_data_url",
    "parse_file_references",
    "parse_number",
    "parse_staff_points",
    "plot_bars",
    "plot_histogram",
    "plot_scatter",
    "plot_timeline",
    "render",
    "render_plain",
    "to_html",
    "validate_export_size",
    "write_questions",
]
