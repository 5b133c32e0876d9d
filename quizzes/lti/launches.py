"""The OpenID Connect handshake of an LTI launch.

The browser keeps a secret in a cookie, and the nonce is its hash. The state is the nonce and the platform,
signed, so nothing is stored until an LMS's signature has been verified. The token is checked with PyJWT:
pylti1p3 accepts a nonce twice, a token with no expiry and other clients' audiences.
"""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from functools import lru_cache
from hashlib import sha256
from typing import Any

import jwt
from django.core import signing
from django.db import IntegrityError, transaction
from django.utils import timezone
from pydantic import ValidationError

from quizzes.exceptions import BusinessRuleError
from quizzes.lti import staff
from quizzes.lti.claims import ASSISTANT_ROLE, CLAIM_PREFIX, LaunchClaims, normalize_vendor_claims
from quizzes.lti.connection import TIMEOUT_SECONDS, USER_AGENT, add_query
from quizzes.models import LtiLaunch, LtiLink, LtiPlatform

HANDSHAKE_TIMEOUT = timedelta(minutes=10)
LAUNCH_LIFETIME = timedelta(minutes=30)  # to sign in, connect a course or pick a quiz
CLOCK_SKEW_SECONDS = 60
RETRY_HINT = "Reload the page in your LMS and open the link again."
TOKEN_ERROR_MESSAGES: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: f"The launch has expired. {RETRY_HINT}",
    jwt.ImmatureSignatureError: "The launch is dated in the future. The LMS's clock or this site's is wrong.",
    jwt.InvalidAudienceError: "The launch was meant for another client ID.",
    jwt.InvalidIssuerError: "The launch comes from another issuer than the one registered.",
    jwt.PyJWKClientConnectionError: "The LMS's public keys could not be fetched. Try again in a moment.",
    jwt.MissingRequiredClaimError: "The launch does not say who you are, or when it was made.",
}


def find_platform(login_parameters: Mapping[str, Any]) -> LtiPlatform:
    issuer, client_id = login_parameters.get("iss", ""), login_parameters.get("client_id", "")
    if not (issuer and login_parameters.get("login_hint") and (issuer + client_id).isprintable()):
        raise BusinessRuleError("This address is for an LMS to call. Open Leastwise from your course there.")
    platforms = LtiPlatform.objects.filter(issuer=issuer, enabled=True)
    matching_platforms = list(platforms.filter(client_id=client_id) if client_id else platforms)
    if len(matching_platforms) != 1:
        raise BusinessRuleError(
            "This LMS is not registered here, or is switched off. The administrator of Leastwise "
            "can check its issuer and client ID under LMS connections."
        )
    return matching_platforms[0]


def compute_nonce(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()


def start_launch(
    platform: LtiPlatform, login_parameters: Mapping[str, Any], redirect_uri: str
) -> tuple[str, str]:
    """Return the authorization URL of `platform`, and the secret to store in the browser's cookie."""
    secret = secrets.token_urlsafe(32)
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": redirect_uri,
        "nonce": compute_nonce(secret),
        "state": _get_signer().sign(f"{platform.pk}.{compute_nonce(secret)}"),
    } | {
        hint: login_parameters[hint]
        for hint in ("login_hint", "lti_message_hint")
        if hint in login_parameters
    }
    return add_query(platform.login_url, **query), secret


def accept_launch(state: str, token: str) -> LtiLaunch:
    """Verify `state` and `token`, consume the nonce and return the stored launch."""
    try:
        platform_id, nonce = _get_signer().unsign(state, max_age=HANDSHAKE_TIMEOUT).split(".")
        platform = LtiPlatform.objects.get(pk=platform_id, enabled=True)
    except signing.BadSignature, LtiPlatform.DoesNotExist:
        raise BusinessRuleError(f"The launch took too long, or was not started here. {RETRY_HINT}") from None
    if not token:  # the LMS sent an error instead
        raise BusinessRuleError(
            f"The LMS did not confirm who you are. Its links work once, for a short time. {RETRY_HINT}"
        )
    claims = _verify_token(platform, token)
    if claims["nonce"] != nonce:
        raise BusinessRuleError(f"The launch answers another request. {RETRY_HINT}")
    launch = _parse_message(platform, claims)
    if staff.is_non_editing_teacher(platform, find_link(platform, launch), launch):
        claims[f"{CLAIM_PREFIX}roles"] = [ASSISTANT_ROLE]
    try:
        with transaction.atomic():
            delete_expired_launches()
            return LtiLaunch.objects.create(
                nonce=nonce, platform=platform, claims=claims, expires_at=timezone.now() + LAUNCH_LIFETIME
            )
    except IntegrityError:
        raise BusinessRuleError(f"The launch has already been used. {RETRY_HINT}") from None


def get_pending_launch(nonce: str) -> tuple[LtiPlatform, LaunchClaims]:
    rows = LtiLaunch.objects.filter(nonce=nonce, expires_at__gt=timezone.now(), platform__enabled=True)
    row = rows.select_related("platform").first()
    if row is None or not row.claims:
        raise BusinessRuleError(f"The launch has expired or has already been used. {RETRY_HINT}")
    return row.platform, normalize_vendor_claims(row.platform, LaunchClaims.model_validate(row.claims))


def finish_launch(nonce: str) -> None:
    LtiLaunch.objects.filter(nonce=nonce).update(claims={})


def delete_expired_launches() -> None:
    LtiLaunch.objects.filter(expires_at__lte=timezone.now()).delete()


def find_link(platform: LtiPlatform, launch: LaunchClaims) -> LtiLink | None:
    links = platform.links.filter(deployment_id=launch.deployment_id, context_id=launch.context_id)
    return links.select_related("course").first()


def _verify_token(platform: LtiPlatform, token: str) -> dict[str, Any]:
    try:
        claims = jwt.decode(
            token,
            jwt.Key.load(_get_jwks_client(platform.keys_url).get_signing_key_from_jwt(token).key, "RS256"),
            algorithms=["RS256"],
            audience=platform.client_id,
            issuer=platform.issuer,
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "iat", "nonce", "sub"]},
        )
    except (jwt.PyJWTError, ValueError) as error:  # ValueError: the key set is not JSON
        default_message = "The launch is not signed with a key from the LMS's public keyset URL."
        raise BusinessRuleError(TOKEN_ERROR_MESSAGES.get(type(error), default_message)) from None
    client_id = platform.client_id
    if claims["aud"] not in (client_id, [client_id]) or claims.get("azp", client_id) != client_id:
        raise BusinessRuleError(TOKEN_ERROR_MESSAGES[jwt.InvalidAudienceError])
    return claims


def _parse_message(platform: LtiPlatform, claims: dict[str, Any]) -> LaunchClaims:
    try:
        launch = LaunchClaims.model_validate(claims)
    except ValidationError as error:
        first_error = error.errors()[0]
        claim = " ".join(str(step).rpartition("/")[2] for step in first_error["loc"])
        raise BusinessRuleError(f"The launch's “{claim}” cannot be used ({first_error['msg']}).") from None
    if not (platform.accepts_any_deployment or launch.deployment_id in platform.deployment_ids.splitlines()):
        raise BusinessRuleError(
            f"The deployment ID {launch.deployment_id} is not registered. The administrator of Leastwise "
            f"can add it to {platform} under LMS connections."
        )
    if launch.is_deep_linking:
        if not (launch.picking and "ltiResourceLink" in launch.picking.accept_types):
            raise BusinessRuleError("This place in the LMS does not take a link to a quiz.")
    elif not (launch.resource_link_id and launch.target):
        raise BusinessRuleError("The launch does not say which link was opened.")
    if not launch.context_id:
        raise BusinessRuleError("Open Leastwise from inside a course.")
    if launch.role is None:
        raise BusinessRuleError(
            "Leastwise is open to the students, assistants and instructors of this course."
        )
    return launch


@lru_cache(maxsize=64)
def _get_jwks_client(keys_url: str) -> jwt.PyJWKClient:
    """Return a JWKS client that caches keys for five minutes, and refetches on an unknown key id."""
    return jwt.PyJWKClient(keys_url, timeout=TIMEOUT_SECONDS, headers={"User-Agent": USER_AGENT})


def _get_signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="LTI state", sep="~")
