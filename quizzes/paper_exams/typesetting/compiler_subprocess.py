"""Compile `main.typ` to `main.pdf` in the directory given as the argument, after the forms that it shows.

Runs in a subprocess, so that Typst's caches of several hundred megabytes are returned to the system.
"""

import json
import sys
from pathlib import Path

import typst

if __name__ == "__main__":
    directory = Path(sys.argv[1])
    compiler = typst.Compiler(root=directory)
    try:
        for name, form in json.loads((directory / "forms.json").read_text()).items():
            inputs = {"form": json.dumps(form)}
            compiler.compile(directory / "forms.typ", directory / name, sys_inputs=inputs, pdf_tags=False)
        compiler.compile(directory / "main.typ", directory / "main.pdf", pdf_tags=False)
    except typst.TypstError as error:
        sys.exit(str(error))
