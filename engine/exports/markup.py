"""Converts the engine's HTML, which relies on the site's CSS, to HTML and files that an LMS can show."""

import re
from base64 import b64decode
from hashlib import sha256
from html import escape, unescape
from itertools import takewhile

from engine.exports.types import ExportedPart, ExportedVariant
from engine.rendering.mathml import to_plain
from engine.rendering.plots.standalone import convert_plot_to_svg

TABLE_START = (
    '<table class="table table-sm table-bordered w-auto" border="1" cellpadding="4" '
    'style="border-collapse:collapse;text-align:right">'
)
_FRAME_START = '<div style="overflow:auto;max-height:32em" tabindex="0">'
_SIDE_BY_SIDE = 'style="display:inline-block;vertical-align:top;max-width:100%;margin:0 1em 1em 0"'
_REPLACEMENTS = {
    '<table class="data-table">': TABLE_START,
    '<div class="data-table-frame" tabindex="0">': _FRAME_START,
    '<div class="data-table-frame data-excerpt" tabindex="0">': _FRAME_START,
    ' class="data-table-text"': ' style="text-align:left"',
    ' class="software-output"': ' style="overflow:auto;white-space:pre"',
    ' class="math-right math-tight-right"': ' style="text-align:right;padding-right:0"',
    ' class="math-left math-tight-left"': ' style="text-align:left;padding-left:0"',
    'class="option-block"': _SIDE_BY_SIDE,
    "<caption>": '<caption style="caption-side:top">',
}
_PLOT = re.compile(r'<figure class="plot">.*?</figure>', re.DOTALL)
_BARS = re.compile(r'<span class="plot-bar-value">(.*?)</span><svg.*?</svg>', re.DOTALL)
_DESCRIPTION = re.compile(r'class="plot-body[^>]* aria-label="([^"]*)"')
_IMAGE = re.compile(r'<img src="data:image/(png|jpeg);base64,([^"]*)"')
_MATHS = re.compile(r"<math[ >].*?</math>", re.DOTALL)
_ACCENT = re.compile(r'<mover accent="true"><mi>(\w)</mi><mo stretchy="false">([¯ˆ])</mo></mover>')
_COMBINING_ACCENTS = {"¯": "\u0304", "ˆ": "\u0302"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
DETAILS = re.compile(r"<details.*?</details>", re.DOTALL)


class AttachedFiles:
    """The files that converted HTML links to. Each name has a hash, so no solution's plot can be guessed."""

    def __init__(self, url_prefix: str) -> None:
        self.url_prefix = url_prefix
        self.contents: dict[str, bytes] = {}

    def add_file(self, stem: str, extension: str, content: bytes) -> str:
        """Attach `content`, and return its URL."""
        name = f"{stem}-{sha256(content).hexdigest()[:16]}.{extension}"
        self.contents[name] = content
        return self.url_prefix + name

    def convert_html(self, html: str) -> str:
        """Return `html` with inline styles, and with its plots and images moved to attached files."""
        html = replace_accents(html)
        if "<figure" in html:
            html = _IMAGE.sub(self._convert_image, _PLOT.sub(self._convert_plot, html))
        for source, replacement in _REPLACEMENTS.items():
            html = html.replace(source, replacement)
        return html

    def convert_statement(self, variant: ExportedVariant) -> str:
        return self.convert_html(variant.statement_html) + self.render_data_link(variant)

    def render_data_link(self, variant: ExportedVariant) -> str:
        if not variant.data_csv:
            return ""
        return (
            f'<p><a href="{self.add_file("data", "csv", variant.data_csv)}">Download the data (CSV)</a></p>'
        )

    def _convert_plot(self, match: re.Match[str]) -> str:
        description = _DESCRIPTION.search(match[0])
        if not description:  # a bar chart, whose labels and values are already a list
            return _BARS.sub(r": \1", match[0])
        url = self.add_file("plot", "svg", remove_invalid_characters(convert_plot_to_svg(match[0])).encode())
        image = f'<img src="{url}" alt="{description[1]}" style="max-width:100%;height:auto">'
        return f"<div {_SIDE_BY_SIDE}>{image}{''.join(DETAILS.findall(match[0]))}</div>"

    def _convert_image(self, match: re.Match[str]) -> str:
        url = self.add_file("image", match[1], b64decode(match[2]))
        return f'<img style="max-width:100%;height:auto" src="{url}"'


def render_prompt(part: ExportedPart, label: str = "") -> str:
    """Return the prompt of `part` after `label`, its precision, and what its options refer to."""
    question = part.question
    precision = f"<br><small>{escape(question.precision, quote=False)}</small>" if question.precision else ""
    return f"<p>{label}{question.prompt_html}{precision}</p>{part.figures_html}"


def render_earlier_prompts(variant: ExportedVariant, part: ExportedPart) -> str:
    """Return the prompts before `part`, to which a part that stands alone may refer: "Give its p-value"."""
    earlier = takewhile(lambda other: other is not part, variant.parts)
    items = "".join(f"<li>{other.question.prompt_html}</li>" for other in earlier)
    summary = "<summary>The steps that lead to this question, which you do not answer here</summary>"
    return f"<details open>{summary}<ul>{items}</ul></details>" if items else ""


def replace_accents(text: str) -> str:
    """Write a bar or hat as a combining character. Without a maths font, an <mover> hides it."""
    start = '<mi mathvariant="italic" style="font-style:italic">'
    return _ACCENT.sub(lambda match: f"{start}{match[1]}{_COMBINING_ACCENTS[match[2]]}</mi>", text)


def convert_to_text(html: str) -> str:
    """Return `html` as one line of plain text, with its maths flattened."""
    flattened = _MATHS.sub(lambda match: escape(to_plain(match[0])), html).replace("</p>", " ")
    return " ".join(unescape(re.sub("<[^>]*>", "", flattened)).split())


def remove_invalid_characters(text: str) -> str:
    """Remove from `text` the characters that XML forbids."""
    return _NOT_XML.sub("", text)
