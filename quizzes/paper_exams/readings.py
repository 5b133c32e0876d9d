"""What the scan reader reports for one block of an answer sheet. Stored as JSON with the scanned page."""

from typing import NamedTuple

from django.db.models import TextChoices

WRITTEN = "written"  # the value of a written block that is not empty
WRITTEN_ANSWER = "Written on the answer sheet"  # stored as the answer to a part that staff mark


class Doubt(TextChoices):
    FAINT = "faint", "A mark is faint, partly filled or erased."
    DOUBLE = "double", "There are two marks where one is expected."
    STRAY = "stray", "There is ink beside the bubbles."
    UNBUBBLED = "unbubbled", "There is writing without its bubble."
    MALFORMED = "malformed", "The bubbles do not make a number."
    OBSCURED = "obscured", "This area is hidden, bent or blurred."
    HANDWRITTEN = "handwritten", "This answer is handwritten."
    UNREAD = "unread", "This page could not be read."
    MISSING = "missing", "This page has not been scanned."
    REPEATED = "repeated", "This page was scanned more than once."
    DIFFERENT = "different", "The scan differs from the answer that is stored."


class BlockReading(NamedTuple):
    """`value` is a number's text, the indices of the marked options with spaces between, or `WRITTEN`."""

    value: str = ""
    doubt: str = ""
