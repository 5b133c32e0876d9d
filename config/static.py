import zlib
from pathlib import Path


def hash_directory(directory: Path) -> str:
    """Return a machine-independent checksum of the contents of all files under `directory`."""
    checksum = 0
    for path in sorted(directory.rglob("*.*")):
        checksum = zlib.crc32(path.read_bytes(), checksum)
    return f"{checksum:08x}"
