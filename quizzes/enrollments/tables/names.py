"""Split a full name into a given name and a family name."""

import re

# Roman numerals match in capitals only: Ii is a Japanese family name.
SUFFIX = re.compile(r"(?:(?i:jr|sr|jnr|snr|júnior|ph\.?d|esq)|II|III|IV|2nd|3rd)\.?")
PARTICLES = frozenset(
    [
        "al",
        "bin",
        "binti",
        "da",
        "das",
        "de",
        "del",
        "della",
        "den",
        "der",
        "di",
        "do",
        "dos",
        "du",
        "la",
        "las",
        "le",
        "los",
        "ten",
        "ter",
        "van",
        "von",
        "zu",
    ]
)
PRONOUNS = re.compile(r"\s*\((?:he|she|they)/[a-z/ ]+\)", re.IGNORECASE)


def split_name(name: str) -> tuple[str, str]:
    """Return the given and family name in "Ada King" or "King, Ada". A suffix joins the family name."""
    segments = [words for segment in PRONOUNS.sub("", name).split(",") if (words := segment.split())]
    suffixes = []
    # In "King, JR" the letters are initials, so two words always remain.
    for words in segments[::-1]:
        while words and SUFFIX.fullmatch(words[-1]) and sum(map(len, segments)) > 2:
            suffixes.append(words.pop())
    first, *others = [words for words in segments if words] or [[]]
    if others:
        given_name, family_words = ", ".join(map(" ".join, others)), first
    else:
        start = len(first) - 1
        if start == 1 and SUFFIX.fullmatch(first[-1]):
            start = 0
        while start > 1 and first[start - 1] in PARTICLES:
            start -= 1
        given_name, family_words = " ".join(first[:start]), first[start:]
    return given_name, " ".join([*family_words, *reversed(suffixes)])
