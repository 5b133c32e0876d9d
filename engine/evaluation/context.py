"""The per-variant context for templates, plots and part handlers."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from engine.evaluation.graph import ExactValues
from engine.quantities import ROUNDING
from engine.rendering.notation import apply_notation
from engine.text import Html, render, render_inline, render_plain
from engine.types import Answers, Conventions, Variant


class FamilyProtocol(Protocol):
    """What a `VariantContext` needs of its family. The family's base class imports this module."""

    conventions: Conventions

    @property
    def asked(self) -> tuple[str, ...]: ...

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]: ...


class VariantContext(Mapping[str, Any]):
    """Maps each placeholder to its value: a quantity, a `given` value or a family placeholder.

    A quantity is a float, or an array of shape (rows,) or (rows, columns), without the variant axis.
    """

    def __init__(
        self,
        family: FamilyProtocol,
        variant: Variant,
        exact_values: ExactValues,
        position: int,
        answers: Answers | None = None,
    ) -> None:
        self.family = family
        self.variant = variant
        self.answers = answers or {}
        self.batch = exact_values
        self.graph = exact_values.graph
        self.position = position

    @property
    def data(self) -> Mapping[str, list[Any]]:
        return self.variant.get("data", {})

    @property
    def given(self) -> Mapping[str, Any]:
        return self.variant.get("given", {})

    @property
    def drawn(self) -> Mapping[str, Any]:
        """The generated options of each part handler. Unlike `given`, they may reveal the key."""
        return self.variant.get("drawn", {})

    @cached_property
    def _words(self) -> Mapping[str, Any]:
        return {**self.given, **self.family.get_placeholders(self)}

    def __getitem__(self, name: str) -> Any:
        if not self.batch.has_value(name):
            return self._words[name]
        value = self.batch[name]
        return value.item(self.position) if value.ndim == 1 else value[..., self.position]

    def __iter__(self) -> Iterator[str]:
        return iter({*self.batch, *self.graph.quantities, *self._words} - {ROUNDING})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def get_printable_values(self, names: Iterable[str] | None = None) -> dict[str, Any]:
        """Return those of `names` (default: all) whose value is a string, a number or a list of them."""
        values = {}
        for name in self if names is None else names:
            with suppress(KeyError):  # a step whose inputs this problem does not have
                cells = np.asarray(self[name], dtype=object)
                if cells.ndim < 2 and all(isinstance(cell, str | int | float) for cell in cells.flat):
                    values[name] = self[name]
        return values

    def render(self, template: str, **overrides: Any) -> Html:
        """Render a built-in `template` in the course's notation. Authors' text uses `text.render`."""
        return render(apply_notation(template, self.family.conventions), self, overrides)

    def render_inline(self, template: str, **overrides: Any) -> Html:
        return render_inline(apply_notation(template, self.family.conventions), self, overrides)

    def render_plain(self, template: str, **overrides: Any) -> str:
        return render_plain(apply_notation(template, self.family.conventions), self, overrides)
