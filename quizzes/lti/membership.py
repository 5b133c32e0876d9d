"""Client for the Names and Role Provisioning Service."""

from quizzes.enrollments.tables.sheets import MAX_ROSTER_ROWS
from quizzes.exceptions import BusinessRuleError
from quizzes.lti.claims import MemberClaims, MembersPage, normalize_vendor_claims
from quizzes.lti.connection import LmsConnector

SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
MEDIA_TYPE = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"


def fetch_members(lms: LmsConnector, url: str) -> dict[str, MemberClaims]:
    """Return the active members at `url`, by subject."""
    members: dict[str, MemberClaims] = {}
    for page in lms.iter_pages(SCOPE, url, MEDIA_TYPE):
        members |= {
            member.subject: normalize_vendor_claims(lms.platform, member)
            for member in MembersPage.model_validate(page).members
            if member.is_active
        }
        if len(members) > MAX_ROSTER_ROWS:
            raise BusinessRuleError(f"The LMS lists more than the limit of {MAX_ROSTER_ROWS:,} people.")
    return members
