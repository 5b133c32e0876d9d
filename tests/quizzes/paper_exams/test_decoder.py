"""The isolation of the libraries that open scans."""

import io
import os
import subprocess
import sys

import psutil
from PIL import Image

from quizzes.paper_exams.scanning import decoder

IMAGING_MODULES = ["cv2", "PIL.Image", "pypdfium2", "typst", "zxingcpp", "pi_heif"]


def test_crash_of_the_decoder_costs_only_the_page_that_it_was_on(tmp_path):
    content = io.BytesIO()
    Image.new("L", (700, 500), 200).save(content, "PNG")  # larger than a pipe's buffer
    (path := tmp_path / "page.png").write_bytes(content.getvalue())
    earlier_children = set(psutil.Process().children())
    pages = decoder.iter_pages([(path, 0)] * 4)
    first = next(pages)

    [process] = set(psutil.Process().children()) - earlier_children
    assert not any(name.startswith("LEASTWISE") or name == "PATH" for name in process.environ())
    process.kill()

    shapes = [None if page is None else page.shape for page in (first, *pages)]
    assert shapes == [(500, 700), None, (500, 700), (500, 700)]


def test_web_process_loads_no_imaging_library(tmp_path):
    script = (
        "import sys, config.wsgi, config.urls, quizzes.tasks;"
        f"print([name for name in {IMAGING_MODULES} if name in sys.modules])"
    )
    environment = os.environ | {"LEASTWISE_DATA": str(tmp_path), "DJANGO_SETTINGS_MODULE": "config.settings"}
    output = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert output.stdout.strip() == "[]", output.stderr
