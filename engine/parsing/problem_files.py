"""Problem and bank files. Every error names the problem, the line and the field."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import yaml

from engine.parsing.decoding import decode_text
from engine.parsing.yaml_reader import NUMBER, Path, YamlError, YamlReader
from engine.types import ProblemError

FORMAT = 1
MAX_BYTES = 10 * 2**20
MAX_PROBLEMS = 2000
MAX_ERRORS = 20

Spec = dict[str, Any]
SpecValidator = Callable[[Spec], object]


class BankFile(NamedTuple):
    title: str
    specs: list[Spec]


def load_problem(data: bytes, check: SpecValidator | None = None) -> Spec:
    """Parse the single problem in `data`. Raise ProblemError if it has any other number."""
    specs = load_bank(data, check).specs
    if len(specs) != 1:
        raise ProblemError(("", f"This file holds {len(specs)} problems, where one is expected."))
    return specs[0]


def load_bank(data: bytes, check: SpecValidator | None = None) -> BankFile:
    """Parse `data`: a bank file, a list of problems or a problem file.

    `check` validates each spec by raising ProblemError, whose errors are then given line numbers.
    """
    try:
        reader = YamlReader(_decode_file(data))
        title, entries = _find_problems(reader)
    except YamlError as error:
        raise ProblemError(("", f"Line {error.line}: {str(error).strip()}")) from None
    errors: list[tuple[str, str]] = []
    for number, (path, spec) in enumerate(entries.items(), 1):
        try:
            if check and len(errors) < MAX_ERRORS:
                check(spec)
        except ProblemError as error:
            name = f"Problem {number}" + (f" “{spec['title']}”" if spec.get("title") else "")
            for field, message in error.errors:
                line = reader.get_line_number((*path, *field.split(".")))
                errors.append(("", ", ".join(filter(None, [name, f"line {line}", field])) + f": {message}"))
    if errors:
        raise ProblemError(*errors[:MAX_ERRORS])
    return BankFile(title, list(entries.values()))


def dump_problem(spec: Mapping[str, Any]) -> str:
    return _dump_yaml({"format": FORMAT, **spec})


def dump_bank(title: str, specs: Iterable[Mapping[str, Any]]) -> str:
    return _dump_yaml({"format": FORMAT, "title": title, "problems": [dict(spec) for spec in specs]})


def _decode_file(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise ProblemError(("", f"This file is larger than {MAX_BYTES // 2**20} MB."))
    try:
        return decode_text(data).text
    except UnicodeError:
        raise ProblemError(("", "This is not a text file. Save it as plain text, in UTF-8.")) from None


def _find_problems(reader: YamlReader) -> tuple[str, dict[Path, Spec]]:
    title = ""
    specs_by_path: dict[Path, Any] = {}
    for index, document in enumerate(reader.documents):
        path: Path = (str(index),)
        if isinstance(document, dict):
            _check_format(document.pop("format", FORMAT), reader.get_line_number((*path, "format")))
            if "problems" in document:
                _check_bank(document, path, reader)
                title = str(document.get("title") or title)
                document, path = document["problems"], (*path, "problems")
        if isinstance(document, list):
            specs_by_path |= {(*path, str(position)): spec for position, spec in enumerate(document)}
        elif document is not None:
            specs_by_path[path] = document
    if all(document is None for document in reader.documents):
        raise YamlError(1, "The file is empty.")
    if len(specs_by_path) > MAX_PROBLEMS:
        raise YamlError(1, f"A file can hold up to {MAX_PROBLEMS:,} problems.")
    for path, spec in specs_by_path.items():
        if not isinstance(spec, dict):
            raise YamlError(
                reader.get_line_number(path), "A problem is expected here, with “title:” and “family:”."
            )
    return title, specs_by_path


def _check_format(version: Any, line: int) -> None:
    if isinstance(version, int) and version > FORMAT:
        raise YamlError(line, f"This file has format {version}, which needs a newer Leastwise.")
    if str(version) not in (f"{FORMAT}", f"{FORMAT}.0"):
        raise YamlError(line, f"The format must be {FORMAT}.")


def _check_bank(bank: dict[str, Any], path: Path, reader: YamlReader) -> None:
    for field in bank:
        if field not in ("title", "problems"):
            message = f"A bank has “format”, “title” and “problems”, but no “{field}”. Check its indentation."
            raise YamlError(reader.get_line_number((*path, field)), message)
    if not isinstance(bank["problems"], list):
        raise YamlError(reader.get_line_number((*path, "problems")), "Start each of the problems with “- ”.")


class _ProblemDumper(yaml.SafeDumper):
    """Writes multi-line text in block style, and lists of numbers or names in flow style."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_text(self, text: str) -> yaml.Node:
        style = None
        if re.search("[\xa0\x85\u2028\u2029]", text):
            style = '"'
        elif "\n" in text:
            style = "|"
        elif NUMBER.fullmatch(text) or text.lower() in ("null", "true", "false"):
            style = "'"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_items(self, items: list[Any]) -> yaml.Node:
        is_flow_style = all(
            isinstance(item, int | float) or re.fullmatch(r"[\w-]+", str(item)) for item in items
        )
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_flow_style)


_ProblemDumper.add_representer(str, _ProblemDumper.represent_text)
_ProblemDumper.add_representer(list, _ProblemDumper.represent_items)


def _dump_yaml(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_ProblemDumper, sort_keys=False, allow_unicode=True, width=MAX_BYTES)
