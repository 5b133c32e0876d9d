"""Convert the HTML of a problem to Typst markup, using the functions of `paper.typ`."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator
from html.parser import HTMLParser
from itertools import count
from xml.etree.ElementTree import Element, TreeBuilder

from engine.api import convert_plot_to_svg
from quizzes.paper_exams.typesetting.literals import quote_string
from quizzes.paper_exams.typesetting.mathml import convert_math

MAX_SINGLE_COLUMN_ROWS = 12  # a longer table is set in several columns, if it is narrow

_PLOT = re.compile(r'<figure class="plot[ "](?:(?!<figure).)*?</figure>', re.DOTALL)
_VOID_TAGS = {"br", "hr", "img", "input", "col", "wbr"}
_OMITTED_TAGS = {"details", "input", "button", "select", "svg"}
_OMITTED_CLASSES = {"d-print-none", "data-excerpt", "visually-hidden"}
_INLINE_FUNCTIONS = {
    "em": "emph",
    "i": "emph",
    "strong": "strong",
    "b": "strong",
    "sub": "sub",
    "sup": "super",
}
_BLOCK_TAGS = {"p", "div", "figure", "figcaption", "blockquote", "dl", "dt", "dd", "section"}
_HEADING_TAGS = {f"h{level}" for level in range(1, 7)}


class _TreeParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.builder.start(tag, {name: value or "" for name, value in attrs})
        if tag in _VOID_TAGS:
            self.builder.end(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag not in _VOID_TAGS:
            self.builder.end(tag)

    def handle_data(self, data: str) -> None:
        self.builder.data(data)


class MarkupConverter:
    """Converts well-formed HTML. `add_file` stores an image's bytes, and returns its path in the document."""

    def __init__(self, add_file: Callable[[bytes], str]) -> None:
        self.add_file = add_file
        self._box_names: Iterator[str] = iter(())

    def convert_html(self, html: str, box_prefix: str = "") -> str:
        """Return `html` as Typst content in brackets.

        Each `write-in` box becomes its name on the answer sheet: `box_prefix` and a count. With no prefix,
        boxes are left out.
        """
        self._box_names = (f"{box_prefix}·{number}" for number in count(1)) if box_prefix else iter(())
        parser = _TreeParser()
        parser.feed(f"<body>{_PLOT.sub(self._replace_plot, html)}</body>")
        parser.close()
        return f"[{self._convert_children(parser.builder.close())}]"

    def _replace_plot(self, figure: re.Match[str]) -> str:
        return f'<plot path="{self.add_file(convert_plot_to_svg(figure[0]).encode())}"></plot>'

    def _convert_children(self, element: Element) -> str:
        pieces = [_convert_text(element.text)]
        for child in element:
            pieces += self._convert_element(child), _convert_text(child.tail)
        return "".join(pieces)

    def _convert_element(self, element: Element) -> str:
        tag, classes = element.tag, set(element.get("class", "").split())
        if tag in _OMITTED_TAGS or classes & _OMITTED_CLASSES:
            return ""
        if "write-in" in classes:
            name = next(self._box_names, None)
            return f"#box-name({quote_string(name)});" if name else ""
        match tag:
            case "math":
                return convert_math(element)
            case "plot":
                return f"#plot({quote_string(element.attrib['path'])});"
            case "img":  # an uploaded image is a data URL
                path = self.add_file(b64decode(element.attrib["src"].partition(",")[2]))
                return f"#picture({quote_string(path)}, {quote_string(element.get('alt', ''))});"
            case "table":
                return self._convert_table(element)
            case "pre" | "code":
                text = "".join(_iter_visible_text(element)).rstrip("\n")
                return f"#{'listing' if tag == 'pre' else 'raw'}({quote_string(text)});"
            case "ul" | "ol":
                items = "".join(f"[{self._convert_children(item)}]" for item in element)
                start = element.get("start", "")
                return f"#list(){items};" if tag == "ul" else f"#enum(start: {int(start or 1)}){items};"
            case "br":
                return "#linebreak();"
            case "hr":
                return "#line(length: 100%);"
        body = self._convert_children(element)
        if function := _INLINE_FUNCTIONS.get(tag):
            return f"#{function}[{body}];"
        if "part-help" in classes:
            body = f"#note[{body}];"
        if tag in _HEADING_TAGS:
            return f"#block(sticky: true, strong[{body}]);"
        return f"#parbreak();{body}#parbreak();" if tag in _BLOCK_TAGS else body

    def _convert_table(self, table: Element) -> str:
        head_rows = table.findall("thead/tr")[:1]
        rows = [row for row in table.iter("tr") if row not in head_rows]
        column_count = max((len(row) for row in head_rows + rows), default=0)
        if not column_count:
            return ""

        def convert_cells(row: Element) -> str:
            cells = [f"[{self._convert_children(cell)}]," for cell in row]
            return "".join(cells) + "[]," * (column_count - len(cells))

        first_row = list((rows or head_rows)[0])
        alignments = "".join(
            "left,"
            if index < len(first_row) and "data-table-text" in first_row[index].get("class", "")
            else "right,"
            for index in range(column_count)
        )
        caption = "".join(map(self._convert_children, table.findall("caption")))
        return (
            f"#data-table({f'[{caption}]' if caption else 'none'}, ({alignments}), "
            f"({''.join(map(convert_cells, head_rows))}), ({''.join(map(convert_cells, rows))}), "
            f"is-long: {str(len(rows) > MAX_SINGLE_COLUMN_ROWS).lower()});"
        )


def _convert_text(text: str | None) -> str:
    if not text:
        return ""
    collapsed = re.sub(r"[ \t\r\n]+", " ", text)
    return " " if collapsed == " " else f"#{quote_string(collapsed)};"


def _iter_visible_text(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if _OMITTED_CLASSES.isdisjoint(child.get("class", "").split()):
            yield from _iter_visible_text(child)
        yield child.tail or ""
