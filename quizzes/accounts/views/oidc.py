"""allauth's OpenID Connect provider, reading the claims of both the ID token and the userinfo response."""

from typing import Any

from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from django.http import HttpRequest

Claims = dict[str, Any]


class CampusProvider(OpenIDConnectProvider):
    def sociallogin_from_response(self, request: HttpRequest, response: dict[str, Claims]) -> SocialLogin:
        """allauth reads userinfo alone, where Entra omits `preferred_username` and ADFS has only `sub`."""
        claims = merge_claims(response.get("id_token", {}), response["userinfo"])
        return super().sociallogin_from_response(request, response | {"userinfo": claims})


def merge_claims(id_token: Claims, userinfo: Claims) -> Claims:
    """Return the claims of both, preferring `userinfo`. Raise OAuth2Error unless their `sub` is the same."""
    # OpenID Connect Core 1.0, section 5.3.2: a substituted access token gives another person's userinfo.
    if not id_token.get("sub") or id_token["sub"] != userinfo.get("sub"):
        raise OAuth2Error("the `sub` claims of the ID token and the userinfo response differ or are missing")
    claims = id_token | {name: value for name, value in userinfo.items() if value not in (None, "")}
    # `email_verified` describes the `email` beside it, and no other.
    email = str(claims.get("email", "")).lower()
    sources = [source for source in (userinfo, id_token) if str(source.get("email")).lower() == email]
    flags = [source["email_verified"] for source in sources if source.get("email_verified") is not None]
    return claims | {"email_verified": flags[0] if flags else False}
