"""Converts a plot's HTML to one self-contained SVG, for PDF and PNG renderers that have no page CSS."""

import re
import textwrap
from html import escape
from xml.etree.ElementTree import Element, fromstring, tostring

_WIDTH, _AREA_HEIGHT, _LINE_HEIGHT, _CHARACTER_WIDTH = 420, 220, 16, 6.8
_INK, _GREY = "#111", "#555"
_SERIES = (
    ("#0d6b68", "none"),
    ("#c2570c", "7 5"),
    ("#2b5fd9", "1 5"),
    ("#a23b9c", "10 5 1 5"),
    ("#8a6d00", "16 6"),
    ("#c22a4a", "3 4"),
    ("#4d7c0f", "10 4 1 4 1 4"),
    ("#5c636a", "14 4 5 4"),
)
# The presentation attributes of each class in plots.css. COLOUR and DASHES stand for those of the series.
CLASS_ATTRIBUTES = {
    "plot-x-ticks": f"fill={_GREY} text-anchor=middle",
    "plot-y-ticks": f"fill={_GREY} text-anchor=end",
    "plot-grid": "stroke=#e2e2e2",
    "plot-axes": f"stroke={_GREY}",
    "plot-frame": f"fill=none stroke={_GREY}",
    "plot-points": "fill=COLOUR fill-opacity=0.85",
    "plot-marked": "fill=#fff stroke=COLOUR stroke-width=2.5",
    "plot-markers": "fill=COLOUR fill-opacity=0.85 stroke=COLOUR stroke-width=1.4",
    "plot-labels": f"fill={_INK} font-weight=bold text-anchor=middle "
    "stroke=#fff stroke-width=3 paint-order=stroke",
    "plot-box": f"fill=#e0f0ee stroke={_INK} stroke-width=1.25",
    "plot-columns": f"fill={_SERIES[0][0]} fill-opacity=0.85 stroke=#fff",
    "plot-line": "fill=none stroke=COLOUR stroke-dasharray=DASHES stroke-linecap=round stroke-width=2",
    "plot-residuals": f"stroke={_GREY} stroke-dasharray=2,3 stroke-width=1.25",
    "plot-reference": f"stroke={_GREY} stroke-dasharray=5,4 stroke-width=1.25",
    "plot-dots": "stroke-width=3 stroke-dasharray=none",
    "plot-overall": "stroke-width=1.5",
    "plot-ring": f"fill=none stroke={_INK} stroke-width=1.25",
    "plot-whisker": "stroke-width=1.25",
    "plot-thread": "stroke=#aaa stroke-width=1",
}
_HOLLOW_SERIES = {"plot-series-2", "plot-series-6", "plot-series-8"}
_SUMMARY = re.compile("<details.*?</details>", re.DOTALL)


def convert_plot_to_svg(figure_html: str) -> str:
    """Return `figure_html`, one `<figure class="plot">` with axes, as an SVG document in light colours."""
    figure = fromstring(_SUMMARY.sub("", figure_html).replace("&nbsp;", "\xa0").replace("<br>", " "))
    body, area = _find_by_class(figure, "plot-body"), _find_by_class(figure, "plot-area")
    if body is None or area is None:
        raise ValueError(f"figure_html has no plot area: {figure_html[:80]!r}")
    is_matrix = "plot-matrix" in body.get("class", "")
    height = _WIDTH - 60 if is_matrix else _AREA_HEIGHT
    captions = _wrap_text(figure.find("figcaption"), _WIDTH)
    y_labels = _wrap_text(_find_by_class(figure, "plot-y-label"), height + 20)
    y_ticks = (tick.text or "" for group in area.iterfind(".//g[@class='plot-y-ticks']") for tick in group)
    left = round(len(y_labels) * _LINE_HEIGHT + max(map(len, y_ticks), default=0) * 7.5 + 14)
    top, width = len(captions) * _LINE_HEIGHT + 10, _WIDTH - left - 16
    x_labels = _wrap_text(_find_by_class(figure, "plot-x-label"), width)
    _apply_styles(figure)
    _resolve_paths(area, width, height)
    area.attrib = {"x": str(left), "y": str(top), "width": str(width), "height": str(height)}
    area.set("overflow", "visible")
    foot = top + height + 24
    legend, bottom = _render_legend(figure, foot + len(x_labels) * _LINE_HEIGHT + 6)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{bottom}" '
        f'viewBox="0 0 {_WIDTH} {bottom}" font-family="Inter, DejaVu Sans, sans-serif" font-size="12" '
        f'fill="{_INK}"><rect width="100%" height="100%" fill="#fff"/>'
        f"{_render_lines(captions, 'translate(1 0)', 'start')}{tostring(area, encoding='unicode')}"
        f"{_render_lines(y_labels, f'translate(0 {top + height / 2}) rotate(-90)')}"
        f"{_render_lines(x_labels, f'translate({left + width / 2} {foot})')}{legend}</svg>"
    )


def _find_by_class(figure: Element, name: str) -> Element | None:
    return next((element for element in figure.iter() if name in element.get("class", "").split()), None)


def _wrap_text(element: Element | None, width: float) -> list[str]:
    return (
        [] if element is None else textwrap.wrap("".join(element.itertext()), int(width / _CHARACTER_WIDTH))
    )


def _render_lines(lines: list[str], transform: str, anchor: str = "middle") -> str:
    texts = (
        f'<text y="{12 + index * _LINE_HEIGHT}">{escape(line)}</text>' for index, line in enumerate(lines)
    )
    return f'<g transform="{transform}" text-anchor="{anchor}">{"".join(texts)}</g>'


def _apply_styles(figure: Element) -> None:
    for element in figure.iter():
        classes = element.get("class", "").split()
        series = [int(name.rpartition("-")[2]) for name in classes if name.startswith("plot-series-")]
        colour, dashes = _SERIES[series[0] - 1] if series else (_INK, "none")
        for name in classes:
            for attribute in CLASS_ATTRIBUTES.get(name, "").split():
                key, _, value = attribute.partition("=")
                element.set(key, {"COLOUR": colour, "DASHES": dashes}.get(value, value))
        if "plot-markers" in classes and _HOLLOW_SERIES.intersection(classes):
            element.set("fill", "none")


def _resolve_paths(area: Element, width: float, height: float) -> None:
    """Convert paths from percentages to pixels, since resvg ignores `vector-effect`."""

    def scale_coordinates(match: re.Match[str]) -> str:
        prefix = "V" if match[1] is None else f"{float(match[1]) * width / 100:.1f},"
        return f"{prefix}{float(match[2]) * height / 100:.1f}"

    for frame in area.iterfind("svg[@viewBox]"):
        frame.attrib = {"width": str(width), "height": str(height)}
        for path in frame:
            path.set("d", re.sub(r"(?:(-?[\d.]+),|V)(-?[\d.]+)", scale_coordinates, path.get("d", "")))
    for panel in area.iterfind("svg[rect]"):  # those of a pairs plot, which are square
        share = float(panel.attrib["width"].removesuffix("%")) / 100
        _resolve_paths(panel, width * share, height * share)


def _render_legend(figure: Element, top: int) -> tuple[str, int]:
    """Return the legend's markup, in rows from `top`, and the y coordinate below it."""
    entries, left = [], 0.0
    for item in figure.iterfind("ul/li"):
        text = "".join(item.itertext())
        width = 44 + len(text) * _CHARACTER_WIDTH
        if left and left + width > _WIDTH:
            left, top = 0, top + _LINE_HEIGHT
        sample = "".join(tostring(mark, encoding="unicode") for mark in item[0])
        label = f'<text x="30" y="10">{escape(text)}</text>'
        entries.append(f'<g transform="translate({left + 2:.0f} {top})">{sample}{label}</g>')
        left += width
    return "".join(entries), top + _LINE_HEIGHT * bool(entries)
