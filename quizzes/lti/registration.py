"""LTI Dynamic Registration. A signed, single-use URL carries the authority of the administrator."""

from datetime import timedelta
from typing import Annotated, Any
from urllib.parse import urlsplit
from uuid import uuid4

import requests
from django.core import signing
from django.db import IntegrityError, transaction
from django.urls import reverse
from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from quizzes.exceptions import BusinessRuleError
from quizzes.lti import platforms
from quizzes.lti.claims import ClaimId, ClaimText, ServiceUrl, is_safe_url
from quizzes.lti.connection import USER_AGENT, TimeoutSession
from quizzes.lti.keys import get_site_key
from quizzes.lti.vendors import Vendor, get_vendor
from quizzes.models import LtiPlatform, User

URL_LIFETIME = timedelta(days=7)
SALT = "LTI registration"
PLATFORM_CLAIM = "https://purl.imsglobal.org/spec/lti-platform-configuration"
TOOL_CLAIM = "https://purl.imsglobal.org/spec/lti-tool-configuration"
CANVAS_PREFIX = "https://canvas.instructure.com/lti/"
NEW_URL_HINT = "The administrator of Leastwise can copy a new one under LMS connections."
PRODUCT_NAMES = {"blackboardlearn": "Blackboard", "desire2learn": "Brightspace"}

RequiredUrl = Annotated[ServiceUrl, Field(min_length=1)]


class PlatformConfiguration(BaseModel):
    issuer: ClaimId
    authorization_endpoint: RequiredUrl
    registration_endpoint: RequiredUrl
    token_endpoint: RequiredUrl
    jwks_uri: RequiredUrl
    authorization_server: ClaimText = ""
    product: ClaimText = Field("", validation_alias=AliasPath(PLATFORM_CLAIM, "product_family_code"))


class RegistrationResponse(BaseModel):
    client_id: ClaimId
    deployment_id: ClaimText = Field(
        "", validation_alias=AliasChoices(AliasPath(TOOL_CLAIM, "deployment_id"), "deployment_id")
    )


def build_registration_url(administrator: User, site_url: str) -> str:
    token = signing.dumps([administrator.pk, uuid4().hex], salt=SALT)
    return site_url + reverse("lti_register", args=[token])


def verify_url_token(url_token: str) -> tuple[User, str]:
    """Return the administrator who issued `url_token`, and its nonce. Raise if it is expired or used."""
    try:
        user_id, nonce = signing.loads(url_token, salt=SALT, max_age=URL_LIFETIME)
        administrator = User.objects.get(pk=user_id, is_superuser=True, is_active=True)
    except signing.BadSignature, User.DoesNotExist:
        raise BusinessRuleError(
            f"This registration URL is incomplete or has expired. {NEW_URL_HINT}"
        ) from None
    if LtiPlatform.objects.filter(registration_nonce=nonce).exists():
        raise BusinessRuleError(f"This registration URL has already been used. {NEW_URL_HINT}")
    return administrator, nonce


def register_platform(
    url_token: str, configuration_url: str, access_token: str, site_url: str
) -> LtiPlatform:
    """Register this site with the LMS at `configuration_url`, and return the stored platform."""
    administrator, nonce = verify_url_token(url_token)
    if not is_safe_url(configuration_url):
        raise BusinessRuleError("The LMS's configuration URL does not start with https://.")
    if not (access_token.isascii() and access_token.isprintable()):
        raise BusinessRuleError("The LMS's registration token cannot be used.")
    get_site_key()  # the LMS may fetch the key set during the request
    configuration = _send_request(PlatformConfiguration, configuration_url, access_token)
    platform = _build_platform(configuration, configuration_url)
    response = _send_request(
        RegistrationResponse,
        configuration.registration_endpoint,
        access_token,
        _build_tool_configuration(site_url, get_vendor(platform)),
    )
    try:
        with transaction.atomic():
            # Moodle can update a tool that is already registered, and then keeps its client id.
            existing = LtiPlatform.objects.filter(issuer=platform.issuer, client_id=response.client_id)
            platform = existing.first() or platform
            deployment_ids = [*platform.deployment_ids.split(), *response.deployment_id.split()]
            platform.deployment_ids = "\n".join(dict.fromkeys(deployment_ids))
            platform.client_id, platform.registration_nonce = response.client_id, nonce
            platforms.save_platform(administrator, platform)
    except IntegrityError:
        raise BusinessRuleError(f"This registration URL has already been used. {NEW_URL_HINT}") from None
    return platform


def _build_platform(configuration: PlatformConfiguration, configuration_url: str) -> LtiPlatform:
    host = urlsplit(configuration_url).hostname or ""
    issuer_host = urlsplit(configuration.issuer).hostname if is_safe_url(configuration.issuer) else None
    if not (issuer_host and f".{host}".endswith(f".{issuer_host}")):
        raise BusinessRuleError(f"The LMS at {host} claims another site's issuer, {configuration.issuer}.")
    platform = LtiPlatform(
        name=PRODUCT_NAMES.get(configuration.product.lower(), configuration.product.title() or host)[:100],
        issuer=configuration.issuer,
        login_url=configuration.authorization_endpoint,
        token_url=configuration.token_endpoint,
        keys_url=configuration.jwks_uri,
    )
    if get_vendor(platform) == Vendor.CANVAS:
        # Canvas creates deployments later, and its client id belongs to one institution.
        platform.accepts_any_deployment = True
    else:
        platform.token_audience = configuration.authorization_server
    return platform


def _build_tool_configuration(site_url: str, vendor: Vendor) -> dict[str, Any]:
    urls = platforms.build_tool_urls(site_url)
    resource_link: dict[str, Any] = {"type": "LtiResourceLinkRequest", "target_link_uri": urls["launch"]}
    deep_link: dict[str, Any] = {"type": "LtiDeepLinkingRequest", "target_link_uri": urls["pick"]}
    extensions = {}
    if vendor == Vendor.CANVAS:
        extensions = {f"{CANVAS_PREFIX}privacy_level": "public"}
        deep_link["placements"] = ["assignment_selection", "link_selection"]
        resource_link |= {
            "placements": ["course_navigation"],
            f"{CANVAS_PREFIX}course_navigation/default_enabled": False,
            f"{CANVAS_PREFIX}display_type": "new_window",
        }
    return {
        "application_type": "web",
        "grant_types": ["client_credentials", "implicit"],
        "response_types": ["id_token"],
        "token_endpoint_auth_method": "private_key_jwt",
        "client_name": "Leastwise",
        "initiate_login_uri": urls["login"],
        "redirect_uris": [urls["launch"]],
        "jwks_uri": urls["keys"],
        "scope": " ".join(platforms.SCOPES),
        TOOL_CLAIM: extensions
        | {
            "domain": urlsplit(site_url).netloc,
            "description": platforms.DESCRIPTION,
            "target_link_uri": urls["launch"],
            "custom_parameters": platforms.CUSTOM_PARAMETERS[vendor],
            "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
            "messages": [message | {"label": "Leastwise"} for message in (resource_link, deep_link)],
        },
    }


def _send_request[Schema: BaseModel](
    schema: type[Schema], url: str, access_token: str, body: dict[str, Any] | None = None
) -> Schema:
    """GET `url`, or POST `body` to it. Redirects are not followed, since they would bypass URL checks."""
    headers = {"User-Agent": USER_AGENT, "Accept": "application/json"}
    if access_token:
        headers["Authorization"] = f"Bearer {access_token}"
    try:
        with TimeoutSession() as session:
            response = session.request(
                "POST" if body else "GET", url, json=body, headers=headers, allow_redirects=False
            )
        if response.status_code not in (200, 201):
            raise BusinessRuleError(
                f"The LMS refused the registration (it answered {response.status_code}). Start again there."
            )
        return schema.model_validate_json(response.content)
    except requests.RequestException:
        raise BusinessRuleError(f"Leastwise could not reach the LMS at {urlsplit(url).hostname}.") from None
    except ValidationError:
        raise BusinessRuleError("The LMS's answer does not follow the LTI specification.") from None
