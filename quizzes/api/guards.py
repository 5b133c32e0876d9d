"""Authentication and token permissions."""

import re
from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from knox.auth import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.views import APIView

from quizzes.models import Token, User


class BearerTokenAuthentication(TokenAuthentication):
    def authenticate_credentials(self, token: bytes) -> tuple[User, Token]:
        if not re.fullmatch(b"[0-9a-f]{64}", token):
            raise AuthenticationFailed("That is not a token. One has 64 characters, from 0-9 and a-f.")
        try:
            return super().authenticate_credentials(token)
        except AuthenticationFailed:
            raise AuthenticationFailed(
                "This token is unknown, expired or revoked, or its account is deactivated."
            ) from None


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerTokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class TokenScopePermission(BasePermission):
    message = "This token is read-only."

    def has_permission(self, request: Request, view: APIView) -> bool:
        if not isinstance(request.auth, Token):
            raise NotAuthenticated("Send a token, in the header “Authorization: Bearer TOKEN”.")
        return request.method in SAFE_METHODS or not request.auth.read_only
