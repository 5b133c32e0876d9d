"""Inputs that crashed or stalled a parser."""

import subprocess
import sys

import pytest

from engine.parsing import numbers
from engine.parsing.yaml_reader import YamlReader
from engine.text import MAX_COMPLEX_FORMULAS, TextError, render

# Runs in a subprocess, since a regression is a segmentation fault or a hang that holds the GIL.
HOSTILE_TEX_SCRIPT = r"""
import threading
from engine.text import TextError, render

def render_hostile_formulas():
    for tex in [
        "{" * 590, "{" * 1_500, "{" * 19_000, "x^{" * 4_000 + "}" * 4_000, r"\sqrt" * 3_000,
        "(" * 50, r"(\hat)" * 50, r"\langle" * 50, r"\bigl|" * 50, "⟦" * 50,
    ]:
        try:
            render(f"$${tex} x$$")
        except TextError:
            print("refused")
    render("$$" + "(" * 9_000 + "x" + ")" * 9_000 + "$$")  # valid, but needs more than this thread's stack
    print("rendered")

threading.stack_size(2 * 2**20)
thread = threading.Thread(target=render_hostile_formulas)
thread.start()
thread.join()
"""


def test_hostile_tex_neither_crashes_nor_hangs_the_process():
    command = [sys.executable, "-c", HOSTILE_TEX_SCRIPT]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    assert result.stdout.split() == ["refused"] * 10 + ["rendered"]


def test_long_valid_tex_is_rendered():
    html = render("$$" + r"(\frac{α}{b}) + " * 1_000 + "c$$")
    assert html.count("<mfrac><mi>α</mi>") == 1_000 and 'display="block"' in html


def test_error_in_long_tex_names_its_cause():
    with pytest.raises(TextError, match=r"Unknown command .*misspelt"):
        render("$" + "(a)" * 200 + r"\misspelt$")


def test_complex_formulas_per_text_are_limited():
    with pytest.raises(TextError, match="long formulas"):
        render(" ".join(f"$x_{{{index}}}{'(a)' * 11}b$" for index in range(MAX_COMPLEX_FORMULAS + 1)))


def test_long_digit_run_in_yaml_is_read_as_text():
    text = "1" * 500_000 + "x"
    assert YamlReader(f"title: {text}").documents == [{"title": text}]


def test_long_run_of_ellipses_is_rejected(monkeypatch):
    # Ten times the real limit, at which cubic backtracking would take over ten minutes.
    monkeypatch.setattr(numbers, "MAX_LENGTH", 2_000)
    assert "not part of a number" in numbers.parse_number("1" + "…" * 1_990 + "x").error_message
