"""Reads exported files as an LMS does, with no code of the exporter."""

import html
import re
from io import BytesIO
from typing import NamedTuple
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from engine.api import CompiledProblem, ExportSource, load_builtin_specs, write_questions

GAP = re.compile(r"\{(\d+):([A-Z_]+):(.*?)\}", re.DOTALL)
ANSWER = re.compile(r"(=|%-?[\d.]+%)(.*?)(?:(?<![\\&])#(.*))?", re.DOTALL)


class Answer(NamedTuple):
    credit: float
    text: str
    feedback: str


class Gap(NamedTuple):
    weight: int
    type: str
    answers: list[Answer]

    def match_number(self, number):
        for answer in self.answers:
            centre, tolerance = map(float, answer.text.split(":"))
            if abs(number - centre) <= tolerance + 1e-14 * max(tolerance, abs(centre)):
                return answer
        return Answer(0, "", "")


def compile_problem(source):
    return CompiledProblem(load_builtin_specs()[source] if isinstance(source, str) else source)


def export_problem(problem, format_name, count=1, seed=1):
    """Return (file content, report)."""
    file = BytesIO()
    title = problem.spec.title
    report = write_questions(
        file, [ExportSource(problem)], title=title, format_name=format_name, count=count, seed=seed
    )
    return file.getvalue(), report


def list_questions(content, question_type="cloze"):
    return fromstring(content).findall(f"question[@type='{question_type}']")


def parse_gaps(question):
    gaps = GAP.findall(question.findtext("questiontext/text"))
    return [Gap(int(weight), kind, list(map(_parse_answer, body.split("~")))) for weight, kind, body in gaps]


def _parse_answer(source):
    grade, *texts = ANSWER.fullmatch(source).groups("")
    credit = 1 if grade == "=" else float(grade.strip("%")) / 100
    return Answer(credit, *(html.unescape(text).replace(r"\#", "#") for text in texts))


def read_package(content):
    """Return (the archive, the root element of each quiz in the manifest)."""
    archive = ZipFile(BytesIO(content))
    manifest = fromstring(archive.read("imsmanifest.xml"))
    files = manifest.iterfind(".//{*}resource[@type='imsqti_xmlv1p2']/{*}file")
    return archive, [fromstring(archive.read(file.get("href"))) for file in files]


def list_ranges(item):
    tests = item.iterfind(".//{*}conditionvar[{*}vargte]")
    return [(float(test.findtext("{*}vargte")), float(test.findtext("{*}varlte"))) for test in tests]
