"""Lets a preview decode an uploaded file again, in an encoding that the user selects."""

from django import forms
from django.core import signing

from engine.api import ENCODING_LABELS

SALT = "uploaded file"


def build_encoding_field(help_text: str) -> forms.ChoiceField:
    return forms.ChoiceField(
        label="Encoding", choices=list(ENCODING_LABELS.items()), help_text=help_text, required=False
    )


def pack_upload(data: bytes) -> str:
    """Return `data` as the value of a hidden field, since a browser does not send a file twice."""
    return signing.dumps(data.decode("latin-1"), salt=SALT, compress=True)


def unpack_upload(packed: str) -> bytes:
    """Raise BadSignature unless `packed` came from `pack_upload`."""
    return signing.loads(packed, salt=SALT).encode("latin-1")
