"""The problem editor. Its fields are generated from each family's spec, so a new family needs no code."""

from quizzes.banks.forms.editor.problem import ProblemEditor, build_initial_spec

__all__ = ["ProblemEditor", "build_initial_spec"]
