"""Call math-core's native parser, in a child process when the input could crash or stall it.

The parser has no recursion limit, and its time doubles with each unclosed bracket while it holds the GIL.
Matching brackets beforehand would not bound either: `\\sqrt\\sqrt` recurses, and `(\\hat)` is unclosed.
"""

import re
import resource
import signal
import subprocess
import sys
from functools import lru_cache

from math_core import LatexError, LatexToMathML

CPU_TIMEOUT_SECONDS = 0.2  # about 20 times what the longest valid formula takes
# The parser uses up to 1.6 KiB of stack per character, and a web thread has 2 MiB.
MAX_IN_PROCESS_LENGTH = 600
MAX_IN_PROCESS_BRACKETS = 10

# A superset of the tokens that the parser treats as opening brackets.
_OPENING_BRACKET = re.compile(
    r"[(\[\u2300-\u23ff\u2700-\u29ff]|\\(?:\{|[bB]igg?l|u?l(?!eft|n|og|ambda|dots))"
)
_LATEX_ERROR_EXIT_CODE = 3
_PARSER_SIGNALS = (signal.SIGVTALRM, signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGILL)


def needs_child_process(tex: str) -> bool:
    return len(tex) > MAX_IN_PROCESS_LENGTH or len(_OPENING_BRACKET.findall(tex)) > MAX_IN_PROCESS_BRACKETS


def convert_tex(tex: str, display: bool) -> str:
    """Return the MathML of `tex`, or raise LatexError."""
    if not needs_child_process(tex):
        return _call_parser(tex, display)
    exit_code, output = _run_child_process(tex, display)
    if exit_code == _LATEX_ERROR_EXIT_CODE:
        raise LatexError(output)
    if exit_code:
        raise LatexError("It is nested too deeply, or has too many unclosed brackets.")
    return output


def _call_parser(tex: str, display: bool) -> str:
    return LatexToMathML(fancy_error=False).convert_with_local_state(tex, displaystyle=display)


@lru_cache(maxsize=256)
def _run_child_process(tex: str, display: bool) -> tuple[int, str]:
    command = [sys.executable, "-P", __file__, str(display)]
    result = subprocess.run(command, input=tex.encode(), capture_output=True)
    if result.returncode not in (0, _LATEX_ERROR_EXIT_CODE, *(-number for number in _PARSER_SIGNALS)):
        result.check_returncode()  # not caused by `tex`, so it must not be cached
    return result.returncode, result.stdout.decode()


def _convert_standard_input(display: bool) -> None:
    tex = sys.stdin.buffer.read().decode()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_TIMEOUT_SECONDS)  # by default, its signal ends the process
    try:
        sys.stdout.buffer.write(_call_parser(tex, display).encode())
    except LatexError as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(_LATEX_ERROR_EXIT_CODE)


if __name__ == "__main__":
    _convert_standard_input(display=sys.argv[1] == "True")
