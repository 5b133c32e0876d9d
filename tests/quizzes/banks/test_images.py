"""Images, from an upload in the editor or a bank file to a student's page."""

import io
import subprocess
import sys
from base64 import b64decode, b64encode

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from engine.api import MAX_IMAGE_BYTES, CompiledProblem, ProblemError, encode_data_url
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.banks.forms.editor.image import MAX_UPLOAD_BYTES, convert_upload
from quizzes.banks.queries.versions import diff_specs
from quizzes.banks.services.bank_files import export_bank, import_bank
from quizzes.models import AttemptItem
from tests import factories
from tests.quizzes.banks.pages import EditorPage

ALT = 'A "curve" <b>that bends'


def encode_image(image, file_format="PNG", **options):
    content = io.BytesIO()
    image.save(content, file_format, **options)
    return content.getvalue()


def open_data_url(url):
    return Image.open(io.BytesIO(b64decode(url.partition(",")[2])))


def build_spec(image, alt=ALT):
    return factories.TEXTBOOK | {"figures": [{"kind": "image", "image": image, "alt": alt}]}


RED_PNG = encode_image(Image.new("RGB", (30, 20), "red"))
RED_JPEG = encode_image(Image.new("RGB", (30, 20), "red"), "JPEG")


def upload_image(page, content):
    upload = SimpleUploadedFile("figure.svg", content, "text/html")  # neither is consulted
    return page.load_response(page.client.post(page.url, page.fields | {"figures.1.image_file": upload}))


def test_upload_reaches_students_and_bank_files_but_not_variants(client, instructor, student):
    client.force_login(instructor.user)
    page = EditorPage(client, family="simple-regression").submit_button("figures:add", "image")
    upload_image(page, RED_PNG).submit_button("action", "save")
    assert page.errors == {"figures.1.alt": "This is required"}
    assert "not a complete PNG" in upload_image(page, b"<svg/>").errors["figures.1.image_file"]
    problem = page.fill_fields({"figures.1.alt": ALT}).save()  # the first upload was kept
    [figure] = problem.latest.spec["figures"]
    assert open_data_url(figure["image"]).getpixel((5, 5)) == (255, 0, 0)

    edited = EditorPage(client, problem).fill_fields({"title": "Renamed"}).save()
    imported = import_bank(factories.make_user(can_teach=True), export_bank(problem.bank).encode())
    assert imported.added[0].latest.spec["figures"] == edited.latest.spec["figures"] == [figure]

    client.force_login(student.user)
    attempt = start_attempt(factories.make_quiz(instructor, [problem.latest.spec]), student)
    expected = (
        f'<img src="{figure["image"]}" alt="A &quot;curve&quot; &lt;b&gt;that bends" width="30" height="20">'
    )
    assert expected in client.get(attempt.get_absolute_url()).text
    assert "base64" not in str(AttemptItem.objects.get().variant)


def test_large_photograph_is_turned_upright_shrunk_and_stripped():
    pixels = np.random.default_rng(0).integers(0, 256, (150, 200, 3), np.uint8)
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "A camera maker"
    photograph = encode_image(Image.fromarray(pixels).resize((2400, 1800)), "JPEG", exif=exif)
    content = b64decode(convert_upload(photograph + b"<script>").partition(",")[2])
    width, height = Image.open(io.BytesIO(content)).size
    assert len(content) <= MAX_IMAGE_BYTES and 600 < width < height <= 1600
    assert b"camera" not in content and b"<script>" not in content


@pytest.mark.parametrize(
    ("content", "colour"),
    [
        (encode_image(Image.new("RGBA", (9, 9)), "WEBP", lossless=True), (255, 255, 255)),
        (encode_image(Image.new("I;16", (9, 9), 257 * 100)), (100, 100, 100)),
        (encode_image(Image.new("RGB", (9, 9), "blue"), "GIF"), (0, 0, 255)),
    ],
    ids=["transparent", "16 bits", "palette"],
)
def test_upload_keeps_its_appearance_on_white(content, colour):
    assert open_data_url(convert_upload(content)).getpixel((4, 4)) == colour


@pytest.mark.parametrize(
    ("build_content", "message"),
    [
        (lambda: RED_PNG[:60], "not a complete"),
        (lambda: encode_image(Image.new("1", (8000, 8000))), "more than 60 million pixels"),
        (lambda: bytes(MAX_UPLOAD_BYTES + 1), "larger than 20 MB"),
    ],
)
def test_invalid_upload_is_refused_with_its_cause(build_content, message):
    with pytest.raises(ValueError, match=message):
        convert_upload(build_content())


@pytest.mark.parametrize(
    ("image", "message"),
    [
        ("figure.png", "written as data:image/png"),
        ('data:image/png;base64,AAAA" onerror="alert(1)', "damaged"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "must be a PNG or JPEG"),
        (RED_PNG[:-5], "damaged"),
        (RED_PNG + b"<html><body>", "damaged"),
        (RED_JPEG[:-20], "damaged"),
        (encode_image(Image.new("1", (4001, 1))), "4,000 pixels"),
        (RED_JPEG + bytes(MAX_IMAGE_BYTES), "over 300 kB"),
    ],
    ids=range(8),
)
def test_image_in_a_problem_file_is_checked_by_content(image, message):
    url = image if isinstance(image, str) else f"data:image/png;base64,{b64encode(image).decode()}"
    with pytest.raises(ProblemError, match=rf"figures\.0\.image: .*{message}"):
        CompiledProblem(build_spec(url))


def test_declared_media_type_is_replaced_by_that_of_the_content():
    problem = CompiledProblem(build_spec(f"data:text/html;base64,{b64encode(RED_JPEG).decode()}"))
    assert problem.spec.figures[0].image == f"data:image/jpeg;base64,{b64encode(RED_JPEG).decode()}"


def test_version_history_names_a_changed_image_without_printing_it():
    [change] = diff_specs(build_spec(encode_data_url(RED_PNG)), build_spec(encode_data_url(RED_JPEG)))
    assert change.setting == "Figures › 1 › Image file" and change.after.startswith("An image of 0.")


def test_web_process_converts_an_upload_without_an_imaging_library():
    script = (
        "import django, sys; django.setup(); from quizzes.banks.forms.editor.image import convert_upload; "
        "convert_upload(sys.stdin.buffer.read()); print('PIL.Image' in sys.modules)"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], input=RED_PNG, capture_output=True, check=True).stdout
        == b"False\n"
    )
