"""Case-insensitive and accent-insensitive search of users and enrollments."""

import re
import unicodedata
from collections.abc import Sequence

from django.db.models import Model, QuerySet

COMBINING_MARK_PATTERN = re.compile("[\u0300-\u036f]")
ENROLLMENT_SEARCH_FIELDS = ("given_name", "family_name", "username", "email", "student_id")


def normalize_search_text(text: str) -> str:
    return COMBINING_MARK_PATTERN.sub("", unicodedata.normalize("NFKD", text.casefold()))


def search_people[Found: Model](
    people: QuerySet[Found], query: str, fields: Sequence[str] = ENROLLMENT_SEARCH_FIELDS
) -> QuerySet[Found]:
    """Filter `people` to the rows whose `fields` contain every search term.

    Matching runs in Python: SQLite folds case only in ASCII, and neither database strips accents.
    """
    search_terms = normalize_search_text(query).replace(",", " ").split()[:10]
    if not search_terms:
        return people
    rows = people.order_by().values_list("pk", *fields)
    texts = ((pk, normalize_search_text(" ".join(names))) for pk, *names in rows)
    return people.filter(pk__in=[pk for pk, text in texts if all(word in text for word in search_terms)])
