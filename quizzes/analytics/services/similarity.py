"""Compare each attempt's wrong answers with every other student's variants."""

from django.db import transaction

from engine.api import AnswerIndex, ValueMatch, iter_similarity_matches
from quizzes.analytics.services import analyses
from quizzes.attempts.queries.item_batches import read_item_batches
from quizzes.banks.queries.compiled_problems import get_marking_problem
from quizzes.models import Attempt, AttemptItem, Job, Resemblance, Role, SlotProblem


def find_copying(job: Job) -> None:
    analysis = analyses.get_job_analysis(job)
    if analysis is None:
        return
    attempts = Attempt.objects.filter(
        quiz=analysis.quiz_id, state=Attempt.State.GRADED, enrollment__role=Role.STUDENT
    )
    authors = dict(attempts.values_list("pk", "enrollment"))
    answer_indexes = {}
    for entry in SlotProblem.objects.filter(slot__quiz=analysis.quiz_id):
        problem = get_marking_problem(entry)
        if problem.numeric and not problem.family.is_fixed:
            answer_indexes[entry.pk] = AnswerIndex(problem)
            items = AttemptItem.objects.filter(entry=entry, attempt__in=attempts)
            for _, *columns, _ in read_item_batches(items):
                if batch := [row for row in zip(*columns, strict=True) if row[0] in authors]:
                    answer_indexes[entry.pk].add_papers(*zip(*batch, strict=True))
    rows = [
        Resemblance(
            attempt_id=similarity.paper,
            source_id=similarity.source,
            matches=[_describe_match(answer_indexes[match.problem], match) for match in similarity.matches],
            chance=similarity.probability,
        )
        for similarities in iter_similarity_matches(answer_indexes, authors)
        for similarity in similarities
    ]
    with transaction.atomic():
        Resemblance.objects.filter(attempt__quiz=analysis.quiz_id).delete()
        Resemblance.objects.bulk_create(rows)
        analyses.finish_analysis(job)


def _describe_match(answer_index: AnswerIndex, match: ValueMatch) -> tuple[str, str, float]:
    label = next(part.label for part in answer_index.problem.parts if part.name == match.part)
    return answer_index.problem.spec.title, label, match.value
