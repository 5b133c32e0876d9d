"""Match an answer sheet row to its paper."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from django.db.models import QuerySet

from quizzes.models import Attempt, Enrollment, Quiz
from quizzes.paper_exams.queries import get_papers, normalize_code

IDENTIFIERS = {"student_id": "student ID", "username": "username", "email": "email address"}


class PaperRecord(NamedTuple):
    attempt_id: int
    revision: int
    student_id: int
    is_dropped: bool
    state: str

    @property
    def is_entered(self) -> bool:
        return self.state != Attempt.State.PRINTED


class PaperLookupError(LookupError):
    pass


class PaperIndex:
    """An index of the papers of `students` only, so that errors disclose nothing about other sections."""

    def __init__(self, quiz: Quiz, students: QuerySet[Enrollment]) -> None:
        self.by_code: dict[str, PaperRecord] = {}
        self.by_student = defaultdict(list)
        fields = "paper_code", "pk", "revision", "enrollment", "enrollment__dropped", "state"
        for code, *values in get_papers(quiz, students).values_list(*fields):
            self.by_code[code] = paper = PaperRecord(*values)
            self.by_student[paper.student_id].append(paper)
        self.ids_by_identifier: dict[tuple[str, str], set[int]] = defaultdict(set)
        for pk, *texts in students.values_list("pk", *IDENTIFIERS):
            for kind, text in zip(IDENTIFIERS, texts, strict=True):
                self.ids_by_identifier[kind, _normalize_identifier(text)].add(pk)

    def find_paper(self, identity: Mapping[str, str]) -> PaperRecord:
        """Return the paper that matches `identity`, or raise `PaperLookupError`.

        A code takes precedence, and the other identifiers must not contradict it.
        """
        identifiers = {kind: identity[kind] for kind in IDENTIFIERS if identity.get(kind)}
        matches = [
            student_ids
            for kind, text in identifiers.items()
            if (student_ids := self.ids_by_identifier.get((kind, _normalize_identifier(text))))
        ]
        if code := identity.get("code"):
            paper = self.by_code.get(normalize_code(code))
            if paper is None:
                raise PaperLookupError(f"None of your students has a paper with the code “{code[:40]}”.")
            if any(paper.student_id not in student_ids for student_ids in matches):
                raise PaperLookupError(
                    f"Paper {normalize_code(code)} was printed for another student than this row's."
                )
            return paper
        if not identifiers:
            raise PaperLookupError("This row has no paper code or student ID.")
        if not matches:
            kind, text = next(iter(identifiers.items()))
            raise PaperLookupError(f"None of your students has the {IDENTIFIERS[kind]} “{text[:40]}”.")
        students = set.intersection(*matches)
        papers = [paper for pk in students for paper in self.by_student[pk]]
        if len(students) == 1 and not papers:
            raise PaperLookupError("No paper was made for this student.")
        if len(students) != 1 or len(papers) > 1:
            raise PaperLookupError("This row fits more than one student or paper. Give the paper's code.")
        return papers[0]


def _normalize_identifier(identifier: str) -> str:
    """Casefold `identifier` and strip its leading zeros, which spreadsheets drop."""
    return identifier.casefold().lstrip("'0") or identifier
