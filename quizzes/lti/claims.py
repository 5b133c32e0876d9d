"""Pydantic schemas for LTI launch claims and service responses. Unknown claims are ignored."""

import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
)

from quizzes.lti.vendors import Vendor, get_vendor
from quizzes.models import LtiPlatform, Role
from quizzes.models.lti import MAX_URL_LENGTH

CLAIM_PREFIX = "https://purl.imsglobal.org/spec/lti/claim/"
AGS_CLAIM = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
NRPS_CLAIM = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
DEEP_LINKING_CLAIM = "https://purl.imsglobal.org/spec/lti-dl/claim/deep_linking_settings"
MEMBERSHIP_ROLE_PREFIX = "http://purl.imsglobal.org/vocab/lis/v2/membership"
TEST_USER_ROLE = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
ASSISTANT_ROLE = f"{MEMBERSHIP_ROLE_PREFIX}/Instructor#TeachingAssistant"
CUSTOM_CLAIM = f"{CLAIM_PREFIX}custom"
# An LMS returns the variable itself where it has no value: "$Person.sourcedId", or Blackboard's "@X@...@X@".
UNEXPANDED_VARIABLE = re.compile(r"\$[A-Za-z]\w*(\.\w+)+|@X@[\w.]+@X@")
SECTION_NAMES = TypeAdapter(list[str])


def is_safe_url(url: str) -> bool:
    """Return whether `url` is HTTPS or loopback HTTP, as required for tokens and grades."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    return url.isprintable() and bool(parts.hostname) and (parts.scheme == "https" or is_local)


def _validate_url(value: str) -> str:
    if value and not is_safe_url(value):
        raise ValueError("it must start with https://")
    return value


def _normalize_text(value: Any) -> str:
    """Return `value` with normalised whitespace, or "" for a variable that the LMS left unexpanded."""
    text = " ".join(("" if value is None else str(value)).replace("\0", "").split())
    return "" if UNEXPANDED_VARIABLE.fullmatch(text) else text


def _parse_section_names(value: Any) -> list[str] | None:
    """Parse Canvas's JSON array of names. Return None if `value` is anything else."""
    try:
        return sorted({_normalize_text(name) for name in SECTION_NAMES.validate_json(value)} - {""})
    except ValidationError:
        return None


def _parse_group_ids(value: Any) -> list[str] | None:
    """Return a name for each of Moodle's comma-separated group ids, or None if `value` is anything else."""
    if not re.fullmatch(r"[\d,]*", str(value)):
        return None
    return sorted({f"Group {group_id}" for group_id in str(value).split(",") if group_id})


ClaimId = Annotated[
    str, Field(min_length=1, max_length=255, pattern=r"^[^\x00]*$", coerce_numbers_to_str=True)
]
ClaimText = Annotated[str, BeforeValidator(_normalize_text), AfterValidator(lambda text: text[:254])]
ClaimName = Annotated[ClaimText, AfterValidator(lambda text: text[:150])]
ServiceUrl = Annotated[
    str,
    Field(max_length=MAX_URL_LENGTH),
    BeforeValidator(lambda value: value or ""),
    AfterValidator(_validate_url),
]


def _build_alias(*path: str, roster_key: str) -> AliasChoices:
    return AliasChoices(AliasPath(*path), roster_key)


def _build_custom_alias(name: str, *fallbacks: str) -> AliasChoices:
    """Locate the custom parameter `name` in a launch, or in a member's message. Blackboard omits the list."""
    paths = [AliasPath("message", 0, CUSTOM_CLAIM, name), AliasPath("message", CUSTOM_CLAIM, name)]
    return AliasChoices(AliasPath(CUSTOM_CLAIM, name), *paths, *fallbacks)


class MemberClaims(BaseModel):
    """An LMS user, parsed from either launch claims or a membership (NRPS) entry."""

    subject: ClaimId = Field(validation_alias=_build_alias("sub", roster_key="user_id"))
    roles: list[str] = Field(validation_alias=_build_alias(f"{CLAIM_PREFIX}roles", roster_key="roles"))
    status: ClaimText = "Active"
    name: ClaimName = ""
    given_name: ClaimName = ""
    family_name: ClaimName = ""
    email: ClaimText = ""
    student_id: ClaimText = Field("", validation_alias=_build_custom_alias("student_id"))
    sourced_id: ClaimText = Field(
        "",
        validation_alias=_build_alias(
            f"{CLAIM_PREFIX}lis", "person_sourcedid", roster_key="lis_person_sourcedid"
        ),
    )
    username: ClaimText = Field("", validation_alias=_build_custom_alias("username", "ext_user_username"))
    lms_id: ClaimText = Field("", validation_alias=_build_custom_alias("canvas_id"))
    section_restricted: ClaimText = Field("", validation_alias=_build_custom_alias("section_restricted"))
    section_names: Annotated[list[str] | None, BeforeValidator(_parse_section_names)] = Field(
        None, validation_alias=_build_custom_alias("section_names")
    )
    group_names: Annotated[list[str] | None, BeforeValidator(_parse_group_ids)] = Field(
        None, validation_alias=_build_custom_alias("group_ids")
    )

    def __str__(self) -> str:
        return f"{self.given_name} {self.family_name}".strip() or self.name or self.email or self.subject

    @property
    def role(self) -> Role | None:
        """The role from context roles, ignoring institution roles. None for observers and designers."""
        context_roles = {
            role.removeprefix(MEMBERSHIP_ROLE_PREFIX)[1:] if role.startswith(MEMBERSHIP_ROLE_PREFIX) else role
            for role in self.roles
        }
        principal = {role.partition("#")[0] for role in context_roles}
        # Canvas also gives assistants the Instructor role.
        if any(
            role.lower().startswith(
                ("instructor#teachingassistant", "instructor#grader", "teachingassistant")
            )
            for role in context_roles
        ):
            return Role.ASSISTANT
        if "Instructor" in principal:  # an instructor here sees every section
            return Role.ASSISTANT if self.section_restricted.lower() == "true" else Role.INSTRUCTOR
        return Role.STUDENT if "Learner" in principal else None

    @property
    def groups(self) -> list[str] | None:
        """The sorted names of the member's sections or groups, or None if the LMS does not report them."""
        if self.section_names is not None:
            return self.section_names
        return self.group_names or [] if self.is_section_limited else self.group_names

    @property
    def is_section_limited(self) -> bool:
        """Moodle does not report whether its groups are separate, so any group is taken as a limit."""
        return self.section_restricted.lower() == "true" or bool(self.group_names)

    @property
    def is_active(self) -> bool:
        return self.status in ("", "Active")


def normalize_vendor_claims[Claims: MemberClaims](platform: LtiPlatform, claims: Claims) -> Claims:
    """Use `sourced_id` as the student id, except in Blackboard, where it is the external key (batch_uid)."""
    if get_vendor(platform) != Vendor.BLACKBOARD:
        claims.student_id = claims.sourced_id
    return claims


class DeepLinkingSettings(BaseModel):
    deep_link_return_url: Annotated[str, Field(min_length=1), AfterValidator(_validate_url)]
    accept_types: list[str]
    accept_multiple: bool = False
    accept_lineitem: bool = True
    data: Any = None


class LaunchClaims(MemberClaims):
    version: Literal["1.3.0"] = Field(validation_alias=f"{CLAIM_PREFIX}version")
    kind: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = Field(
        validation_alias=f"{CLAIM_PREFIX}message_type"
    )
    deployment_id: ClaimId = Field(validation_alias=f"{CLAIM_PREFIX}deployment_id")
    target: ClaimText = Field("", validation_alias=f"{CLAIM_PREFIX}target_link_uri")
    resource_link_id: ClaimText = Field("", validation_alias=AliasPath(f"{CLAIM_PREFIX}resource_link", "id"))
    context_id: ClaimId | None = Field(None, validation_alias=AliasPath(f"{CLAIM_PREFIX}context", "id"))
    context_title: ClaimName = Field("", validation_alias=AliasPath(f"{CLAIM_PREFIX}context", "title"))
    quiz: ClaimText = Field("", validation_alias=AliasPath(f"{CLAIM_PREFIX}custom", "quiz"))
    members_url: ServiceUrl = Field("", validation_alias=AliasPath(NRPS_CLAIM, "context_memberships_url"))
    columns_url: ServiceUrl = Field("", validation_alias=AliasPath(AGS_CLAIM, "lineitems"))
    column_url: ServiceUrl = Field("", validation_alias=AliasPath(AGS_CLAIM, "lineitem"))
    picking: DeepLinkingSettings | None = Field(None, validation_alias=DEEP_LINKING_CLAIM)

    @property
    def is_deep_linking(self) -> bool:
        return self.kind == "LtiDeepLinkingRequest"


class MembersPage(BaseModel):
    members: list[MemberClaims]


class LineItemResponse(BaseModel):
    id: Annotated[ServiceUrl, Field(min_length=1)]
    tag: ClaimText = ""
