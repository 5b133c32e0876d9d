"""Runs R and Python on a variant's download, and reads the output that a statement shows."""

import contextlib
import io
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

from engine.api import build_data_rows
from quizzes.tabular.writing import iter_csv_chunks

requires_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="Rscript is not installed")


def write_download(problem, variant, directory):
    directory.mkdir(exist_ok=True)
    (directory / "data.csv").write_bytes(b"".join(iter_csv_chunks(build_data_rows(problem, variant))))


def list_blocks(problem, variant, tag):
    """Return the text of each block of output (`samp`) or of starter code (`code`)."""
    html = problem.render_statement(variant).exhibits_html
    return [unescape(block) for block in re.findall(rf"<{tag}>(.*?)</{tag}>", html, re.DOTALL)]


def run_r(code, directory):
    (directory / "script.R").write_text(code, encoding="utf-8")
    command = [shutil.which("Rscript"), "--vanilla", "script.R"]
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    result = subprocess.run(command, cwd=directory, env=environment, capture_output=True, encoding="utf-8")
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def run_python(code, directory):
    """Return the variables that `code` defines."""
    variables = {}
    with contextlib.chdir(directory), contextlib.redirect_stdout(io.StringIO()):
        exec(code, variables)
    return variables
