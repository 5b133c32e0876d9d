"""An OpenID Connect provider on loopback, written from the specification: the code flow, with PKCE."""

import json
import secrets
import time
from base64 import urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT_ID, SECRET = "leastwise", "a client secret"
KEY = rsa.generate_private_key(public_exponent=65537, key_size=2048)


class MockOidcProvider(ThreadingHTTPServer):
    """Authenticates the user in `claims`. `token_overrides` and `userinfo` alter the responses."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), OidcRequestHandler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.claims, self.token_overrides, self.grants = {}, {}, {}
        self.userinfo = None  # replaces `claims` in the userinfo response


class OidcRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, issuer = urlsplit(self.path), self.server.issuer
        if url.path == "/.well-known/openid-configuration":
            endpoints = {
                f"{name}_endpoint": f"{issuer}/{name}" for name in ["authorization", "token", "userinfo"]
            }
            self.send_reply({"issuer": issuer, "jwks_uri": f"{issuer}/keys"} | endpoints)
        elif url.path == "/authorization":
            parameters, code = dict(parse_qsl(url.query)), secrets.token_hex()
            self.server.grants[code] = parameters
            callback_query = urlencode({"code": code, "state": parameters["state"]})
            self.send_reply({}, 302, Location=f"{parameters['redirect_uri']}?{callback_query}")
        elif url.path == "/keys":
            self.send_reply(
                {"keys": [jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), True) | {"kid": "1"}]}
            )
        elif self.headers["Authorization"] == "Bearer granted":
            self.send_reply(self.server.userinfo or self.server.claims)
        else:
            self.send_reply({}, 401)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        parameters = self.server.grants.pop(form["code"], {})
        code_challenge = (
            urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        )
        expected = [parameters.get("code_challenge"), parameters.get("redirect_uri"), SECRET]
        if [code_challenge, form["redirect_uri"], form["client_secret"]] != expected:
            self.send_reply({"error": "invalid_grant"}, 400)
            return
        now = int(time.time())
        claims = self.server.claims | {
            "iss": self.server.issuer,
            "aud": CLIENT_ID,
            "iat": now,
            "exp": now + 60,
        }
        claims |= {"nonce": parameters["nonce"]} if "nonce" in parameters else {}
        signing_key = jwt.Key.load(KEY, "RS256")
        token = jwt.encode(claims | self.server.token_overrides, signing_key, headers={"kid": "1"})
        self.send_reply({"access_token": "granted", "token_type": "Bearer", "id_token": token})

    def send_reply(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
