"""Standard output of the commands that print grades, keys or secrets."""

import os
import stat
import sys

STDOUT_DESCRIPTOR = 1


def restrict_stdout_permissions() -> None:
    """If standard output is a regular file, as after `> file`, remove its group and other permissions."""
    mode = os.fstat(STDOUT_DESCRIPTOR).st_mode
    shared_bits = mode & (stat.S_IRWXG | stat.S_IRWXO)
    if not (stat.S_ISREG(mode) and shared_bits):
        return
    try:
        os.fchmod(STDOUT_DESCRIPTOR, stat.S_IMODE(mode) ^ shared_bits)
    except OSError as error:  # under sudo, the file belongs to the calling user
        print(
            f"Cannot set the output file's mode to 600: {error.strerror}. Run chmod on it.", file=sys.stderr
        )
