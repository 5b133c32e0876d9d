"""Fixed guessing strategies that use no knowledge of statistics.

`python -m tests.engine.guessing 2000` prints their mean credit on every built-in part with options.
"""

import re
import sys
from collections import Counter, defaultdict
from statistics import fmean

import numpy as np

from engine.catalog.builtin import load_builtin_specs
from engine.problem import CompiledProblem
from engine.types import AnswerKind

ABSOLUTES = re.compile(r"\b(always|never|must|only|every|all|cannot|no)\b", re.IGNORECASE)


def split_words(text):
    return set(re.findall(r"\w+", text.casefold()))


def measure_shared_wording(option, question):
    """Return the word overlap of `option` with all options, since distractors often derive from the key."""
    option_words = split_words(option.text)
    return sum(
        len(option_words & split_words(other.text)) / len(option_words | split_words(other.text))
        for other in question.options
    )


def count_prompt_words(option, question):
    return len(split_words(option.text) & split_words(re.sub("<.*?>", " ", question.prompt_html)))


# Each strategy scores an option. The highest score is chosen, and ties are broken at random.
STRATEGIES = {
    "first": lambda option, question: -question.options.index(option),
    "last": lambda option, question: question.options.index(option),
    "longest": lambda option, question: len(option.text),
    "shortest": lambda option, question: -len(option.text),
    "most frequent wording": measure_shared_wording,
    "echoes the question": count_prompt_words,
    "avoids absolutes": lambda option, question: -len(ABSOLUTES.findall(option.text)),
}


def guess_answer(question, score_option, rng):
    options = [question.options[index] for index in rng.permutation(len(question.options))]
    ranked = [option.value for option in sorted(options, key=lambda o: -score_option(o, question))]
    match question.part.kind:
        case AnswerKind.CHOICE | AnswerKind.POINT:
            return ranked[0]
        case AnswerKind.CHOICES:
            return ranked[: len(ranked) // 2]
        case AnswerKind.MATCHING:
            return (ranked * len(question.rows))[: len(question.rows)]
    return ranked


def build_modal_key_strategy(questions, keys):
    """Return a strategy that selects the most frequent of `keys`, as learned from others' solutions."""
    seen = Counter(
        option.text
        for question, key in zip(questions, keys, strict=True)
        for option in question.options
        if option.value == key
    )
    [(modal_text, _)] = seen.most_common(1)
    return lambda option, question: option.text == modal_text


def measure_strategy_credits(problem, count, rng):
    """Return the mean credit of each strategy and of "chance", by part, over `count` variants."""
    variants = problem.generate_variants(count, rng)
    asked = defaultdict(list)
    for variant in variants:
        for question in problem.render_statement(variant).questions:
            if question.options:
                asked[question.part.name].append(question)
    results = {}
    for part, questions in asked.items():
        strategies = {"chance": lambda option, question: 0, **STRATEGIES}
        if questions[0].part.kind == AnswerKind.CHOICE:
            strategies["commonest key"] = build_modal_key_strategy(
                questions, [v["key"][part] for v in variants]
            )
        if questions[0].part.kind == AnswerKind.ORDERING:
            del strategies["echoes the question"]  # a derivation does start from its question's symbols
        results[part] = {}
        for name, score_option in strategies.items():
            answer_sets = [{part: guess_answer(question, score_option, rng)} for question in questions]
            results[part][name] = fmean(
                marks[part].credit for marks in problem.mark_answers(variants, answer_sets)
            )
        if questions[0].part.kind == AnswerKind.CHOICE:
            results[part]["chance"] = fmean(1 / len(question.options) for question in questions)
    return results


if __name__ == "__main__":
    for slug, spec in load_builtin_specs().items():
        for part, earned in measure_strategy_credits(
            CompiledProblem(spec), int(sys.argv[1]), np.random.default_rng(0)
        ).items():
            chance, commonest = earned.pop("chance"), earned.pop("commonest key", 0)
            best = max(earned, key=earned.get)
            figures = f"chance {chance:.0%}, commonest key {commonest:.0%}, {best} {earned[best]:.0%}"
            sys.stdout.write(f"{slug + ' ' + part:48}{figures}\n")
