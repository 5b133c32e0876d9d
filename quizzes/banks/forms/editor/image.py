"""The editor control for an image, which is uploaded and then kept in the form as a data URL."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from django import forms

from engine.api import MAX_IMAGE_BYTES, encode_data_url, normalize_data_url
from quizzes.banks.forms.editor.fields import HiddenControl

MAX_UPLOAD_BYTES = 20 * 10**6
CONVERSION_TIMEOUT_SECONDS = 30
_FILE_TYPES = "PNG, JPEG, GIF, WebP or HEIC"


def convert_upload(content: bytes) -> str:
    """Return the data URL of the image file `content`, shrunk to fit. Raise ValueError if it is invalid."""
    if len(content) > MAX_UPLOAD_BYTES:
        raise ValueError(f"This file is larger than {MAX_UPLOAD_BYTES // 10**6} MB.")
    script = Path(__file__).with_name("image_subprocess.py")
    try:
        process = subprocess.run(
            [sys.executable, "-P", str(script), str(MAX_IMAGE_BYTES)],
            input=content,
            capture_output=True,
            timeout=CONVERSION_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise ValueError("This image took too long to read. Try a smaller one.") from None
    if process.returncode:
        reason = process.stdout.decode(errors="replace") or f"This is not a complete {_FILE_TYPES} image."
        raise ValueError(f"{reason} Save it as PNG or JPEG, and upload that.")
    return encode_data_url(process.stdout)


class ImageControl(HiddenControl):
    template = "banks/controls/image.html"

    def build_fields(self, initial: Any) -> None:
        super().build_fields(initial)
        name = f"{self.name}_file"
        self.form.fields[name] = forms.FileField(
            label=self.label,
            help_text=f"{_FILE_TYPES}, up to {MAX_UPLOAD_BYTES // 10**6} MB. A large one is shrunk.",
            required=False,
            widget=forms.FileInput({"accept": "image/*", "hx-post": "", "hx-trigger": "change"}),
        )
        self.upload_field = self.form[name]
        if upload := self.form.files.get(name):
            try:
                self.form.data[self.name] = convert_upload(upload.read(MAX_UPLOAD_BYTES + 1))
            except ValueError as error:
                self.record_error(str(error))

    def get_value(self) -> Any:
        return self.text or None

    @property
    def id(self) -> str:
        return f"id_{self.name}_file"

    @property
    def thumbnail_url(self) -> str:
        try:
            return normalize_data_url(self.text)
        except ValueError:
            return ""
