import os
from contextlib import suppress
from pathlib import Path

NICENESS = 10


def lower_process_priority() -> None:
    """Raise this process's niceness, so that students' saves preempt grading when the CPU is saturated.

    Do not use with SQLite, where a preempted writer blocks all the others.
    """
    os.nice(NICENESS)
    # Linux gives a process that calls setsid a scheduling group, which has a niceness of its own.
    if os.getsid(0) == os.getpid():
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(NICENESS))
