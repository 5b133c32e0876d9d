"""Parses YAML to JSON values within size limits, and records the line number of each value.

Values are built from the parser's events, so no tag can construct an object and the limits apply before
allocation. Scalars follow YAML 1.2: `No` and `1:30` are text, `010` is ten and `1e-3` is a number.
"""

import math
import re
from typing import Any

import yaml

MAX_DEPTH = 20
MAX_VALUES = 1_000_000  # counted after alias expansion
MAX_CHARACTERS = 20_000_000

Path = tuple[str, ...]

_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WHOLE_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")
NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_MATHS_AS_ESCAPE = re.compile(r"(?<!\\)\\(?:[abefv][a-z]{2}|text|times|theta|top|right|rho)")
_HINTS = {
    "mapping values are not allowed": "Check the indentation, and put text that holds “: ” in quotes.",
    "escape": "Put text with maths in 'single quotes'.",
    "hexdecimal": "Put text with maths in 'single quotes'.",
    "expected key": "Check the indentation, and put text that starts with {{ or a quote in quotes.",
    "expected ',' or": "Check the brackets, and put text that holds {{ or a comma in quotes.",
    "expected ':'": "Each line needs the form “name: value”.",
}


class YamlError(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class YamlReader:
    """Parses `text` into `documents`. A value's path starts with its document index."""

    def __init__(self, text: str) -> None:
        self._text = _normalize_source(text)
        self._events = yaml.parse(self._text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self._anchors: dict[str, tuple[Any, int, int, int]] = {}
        self._lines: dict[Path, int] = {}
        self._values = self._characters = self._max_depth = 0
        self.documents: list[Any] = []
        try:
            for event in self._events:
                if isinstance(event, yaml.NodeEvent):
                    path = (str(len(self.documents)),)
                    self._lines[path] = _get_event_line(event)
                    self.documents.append(self._read_node(event, path))
        except yaml.MarkedYAMLError as error:
            hint = next((hint for sign, hint in _HINTS.items() if sign in str(error.problem)), "")
            if re.search(r"(?m)^ *\t", text):
                hint += " Indent with spaces, not tabs."
            unfinished = "expected ':'" in str(error.problem) or "end of stream" in str(error.problem)
            mark = error.context_mark if unfinished else error.problem_mark
            raise YamlError(
                mark.line + 1 if mark else 1, f"This is not YAML: {error.problem}. {hint}"
            ) from None
        except yaml.reader.ReaderError as error:
            line = self._text.encode()[: error.position].count(b"\n") + 1
            raise YamlError(line, "This holds a control character, so it is not a YAML text file.") from None

    def get_line_number(self, path: Path) -> int:
        """Return the line number of the value at `path`, or of its nearest recorded ancestor."""
        return next(
            (self._lines[path[:end]] for end in range(len(path), 0, -1) if path[:end] in self._lines), 1
        )

    def _read_node(self, event: Any, path: Path) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise YamlError(
                    _get_event_line(event), f"*{event.anchor} names nothing above. Put such text in quotes."
                )
            value, values, characters, height = self._anchors[event.anchor]
            self._enforce_limits(event, values, characters, len(path) + height)
            return value
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise YamlError(
                _get_event_line(event), "Tags are not allowed. Put text that starts with ! in quotes."
            )
        values, characters, max_depth, self._max_depth = self._values, self._characters, self._max_depth, 0
        self._enforce_limits(event, 1, len(getattr(event, "value", "")), len(path))
        if isinstance(event, yaml.ScalarEvent):
            value = self._read_scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._read_sequence(event, path)
        else:
            value = self._read_mapping(path)
        if event.anchor:
            cost = (self._values - values, self._characters - characters, self._max_depth - len(path))
            self._anchors[event.anchor] = (value, *cost)
        self._max_depth = max(max_depth, self._max_depth)
        return value

    def _enforce_limits(self, event: Any, values: int, characters: int, depth: int) -> None:
        self._values += values
        self._characters += characters
        self._max_depth = max(self._max_depth, depth)
        if depth > MAX_DEPTH:
            raise YamlError(_get_event_line(event), f"This is nested more than {MAX_DEPTH} levels deep.")
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise YamlError(
                _get_event_line(event), "The file holds too much, once its aliases are written out."
            )

    def _get_source_text(self, first: Any, last: Any) -> str:
        return self._text[first.start_mark.index : last.end_mark.index]

    def _read_scalar(self, event: Any) -> Any:
        text = event.value
        if event.style == '"' and "$" in text:
            source = self._get_source_text(event, event)
            if command := _MATHS_AS_ESCAPE.search(source):
                raise YamlError(
                    _get_event_line(event), f"Double quotes garble {command[0]}…. {_HINTS['escape']}"
                )
        if event.style or event.tag:
            return text
        if _WHOLE_NUMBER.fullmatch(text):
            return int(text)
        if NUMBER.fullmatch(text) and math.isfinite(float(text)):
            return float(text)
        return _CONSTANTS.get(text.lower(), text)

    def _read_sequence(self, start: Any, path: Path) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            child_path = (*path, str(len(items)))
            if not start.flow_style or not isinstance(event, yaml.ScalarEvent):
                self._lines[child_path] = _get_event_line(event)
            items.append(self._read_node(event, child_path))
        if start.flow_style and all(isinstance(item, int) for item in items):
            source = self._get_source_text(start, event)
            if ", " in source and (pair := re.search(r"(?<!\d)\d+,\d+", source)):
                raise YamlError(
                    _get_event_line(start),
                    f"“{pair[0]}” can be one number or two. Use a decimal point, or a space after the comma.",
                )
        return items

    def _read_mapping(self, path: Path) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise YamlError(
                    _get_event_line(key), "A name is expected here. Put text that starts with {{ in quotes."
                )
            child_path = (*path, key.value)
            if key.value in fields:
                raise YamlError(
                    _get_event_line(key), f"“{key.value}” is already given on line {self._lines[child_path]}."
                )
            self._lines[child_path] = _get_event_line(key)
            self._enforce_limits(key, 0, len(key.value), len(path))
            value = self._read_node(next(self._events), child_path)
            if key.value == "<<" and not key.style:
                for parent in value if isinstance(value, list) else [value]:
                    if not isinstance(parent, dict):
                        raise YamlError(
                            _get_event_line(key), "<< takes an alias of a mapping, such as *defaults."
                        )
                    inherited = parent | inherited
            else:
                fields[key.value] = value
        return inherited | fields


def _get_event_line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _normalize_source(text: str) -> str:
    """Normalize pasted `text` that YAML forbids: tabs, no-break spaces and a Markdown fence."""
    text = re.sub(r"(?m)^```\w*(?=\r?$)", "", text)
    text = re.sub(r"(?m)^([- \t\xa0]*\w+:)\xa0", r"\1 ", text)
    # Beside indents of two spaces, a tab stands for four.
    width = 4 if re.search(r"(?m)^  \S", text) else 2
    return re.sub(r"(?m)^[- \t\xa0]+", lambda indent: indent[0].replace("\xa0", " ").expandtabs(width), text)
