"""The site's LTI signing key, stored in the database so that all processes and backups share it."""

from functools import lru_cache
from typing import cast

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.db import transaction
from pylti1p3.registration import Registration

from quizzes.accounts.services import audit
from quizzes.models import LtiKey, LtiPlatform, User


def get_site_key() -> LtiKey:
    return LtiKey.objects.first() or LtiKey.objects.get_or_create(pk=1, defaults=_generate_key_pair())[0]


def replace_key(administrator: User) -> None:
    pair = _generate_key_pair()
    with transaction.atomic():
        LtiKey(pk=1, **pair).save()
        audit.record_site_event(administrator, "Replaced the LTI signing key")


def build_jwks() -> dict[str, list]:
    return {
        "keys": [Registration.get_jwk(pem) for pem in LtiKey.objects.values_list("public_pem", flat=True)]
    }


def build_registration(platform: LtiPlatform) -> Registration:
    key = get_site_key()
    return (
        Registration()
        .set_issuer(platform.issuer)
        .set_client_id(platform.client_id)
        .set_auth_token_url(platform.token_url)
        .set_auth_audience(platform.token_audience)
        # pylti1p3 declares a str, but only passes the value to jwt.encode, which deprecates raw PEM.
        .set_tool_private_key(cast(str, _load_signing_key(key.private_pem)))
        .set_tool_public_key(key.public_pem)
    )


@lru_cache(maxsize=1)
def _load_signing_key(private_pem: str) -> jwt.Key:
    """Parse `private_pem`. Cached, because validating an RSA private key takes tens of milliseconds."""
    return jwt.Key.load(private_pem, "RS256")


def _generate_key_pair() -> dict[str, str]:
    key, pem = rsa.generate_private_key(public_exponent=65537, key_size=2048), serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    return {"private_pem": private.decode(), "public_pem": public.decode()}
