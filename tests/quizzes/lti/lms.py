"""An LTI 1.3 platform on loopback, written from the specifications, with each vendor's behaviour.

The dialects are canvas, moodle, blackboard and brightspace.
"""

import json
import secrets
import time
from datetime import datetime
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

SPEC = "https://purl.imsglobal.org/spec/"
CLAIM = f"{SPEC}lti/claim/"
MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
LEARNER, INSTRUCTOR = f"{MEMBERSHIP}#Learner", f"{MEMBERSHIP}#Instructor"
ASSISTANT = f"{MEMBERSHIP}/Instructor#TeachingAssistant"
CANVAS_SUBMISSION = "https://canvas.instructure.com/lti/submission"
TOOL_CONFIGURATION = f"{SPEC}lti-tool-configuration"
ISSUERS = {"canvas": "https://canvas.instructure.com", "blackboard": "https://blackboard.com"}
TOKEN_PATHS = {"canvas": "/login/oauth2/token", "moodle": "/mod/lti/token.php"}
CLIENT_ID, DEPLOYMENT = "10000000000007", "7:abc"
KEY = rsa.generate_private_key(public_exponent=65537, key_size=2048)
SCOPES = {
    "members": f"{SPEC}lti-nrps/scope/contextmembership.readonly",
    "columns": f"{SPEC}lti-ags/scope/lineitem",
    "scores": f"{SPEC}lti-ags/scope/score",
    "results": f"{SPEC}lti-ags/scope/result.readonly",
}


class MockLms(ThreadingHTTPServer):
    """`tool_keys()` returns the tool's JWKS. `injected_errors` queues statuses, or "hang", for scores."""

    def __init__(self, dialect, tool, tool_keys):
        super().__init__(("127.0.0.1", 0), LmsRequestHandler)
        self.dialect, self.tool, self.tool_keys = dialect, tool, tool_keys
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.issuer = ISSUERS.get(dialect, self.url)
        self.token_url = self.url + TOKEN_PATHS.get(dialect, "/token")
        self.scopes, self.link_format = set(SCOPES.values()), '<{}>; rel="{}"'
        self.registration_token, self.registrations, self.configuration_changes = "Registration-1", [], {}
        self.context, self.page_size, self.is_published = "course-1", 50, True
        self.people, self.hints, self.tokens, self.columns = {}, {}, {}, {}
        self.links, self.injected_errors, self.posts, self.assertions = [], [], [], set()
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def get_registration(self):
        return {
            "name": self.dialect.title(),
            "issuer": self.issuer,
            "client_id": CLIENT_ID,
            "deployment_ids": DEPLOYMENT,
            "login_url": f"{self.url}/authorize",
            "token_url": self.token_url,
            "keys_url": f"{self.url}/keys",
        }

    def enroll_user(self, name, *roles, **details):
        given_name, family_name = name.split()
        subject = f"{given_name}-Id"
        shared = {
            "given_name": given_name,
            "family_name": family_name,
            "email": f"{given_name.lower()}@example.edu",
        }
        person = {"user_id": subject, "roles": list(roles or [LEARNER])} | shared | details
        self.people[subject] = {key: value for key, value in person.items() if value is not None}
        return subject

    def add_column(self, item):
        number = max(self.columns, default=0) + 1
        url = f"{self.url}/columns/{number}" + ("?type_id=3" if self.dialect == "moodle" else "")
        self.columns[number] = {"item": item | {"id": url}, "grades": {}, "times": {}, "submissions": {}}
        # `locked` and `overridden` hold subjects, as in Moodle. `max_attempts` is Canvas's limit.
        self.columns[number] |= {"locked": set(), "overridden": set(), "max_attempts": None}
        return url

    def add_link(self, item):
        self.links.append(item | {"column": "lineItem" in item and self.add_column(item["lineItem"])})
        return len(self.links) - 1

    def get_grades(self, number=1):
        return self.columns[number]["grades"]

    def build_login_request(self, subject, link=None, picking=False):
        """Return the login parameters. `link` is an index into `links`, or None for course navigation."""
        hint = secrets.token_urlsafe()
        self.hints[hint] = (subject, link, picking)
        return {
            "iss": self.issuer,
            "login_hint": subject,
            "lti_message_hint": hint,
            "client_id": CLIENT_ID,
            "target_link_uri": f"{self.tool}/lti/{'pick' if picking else 'launch'}/",
            "deployment_id" if self.dialect == "canvas" else "lti_deployment_id": DEPLOYMENT,
        }

    def authorize_request(self, parameters, changes=None, key=KEY):
        """Return the fields to post to the tool. As in Canvas and Moodle, each hint is single-use."""
        fixed = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post"}
        fixed |= {"prompt": "none", "client_id": CLIENT_ID, "redirect_uri": f"{self.tool}/lti/launch/"}
        subject, link, picking = self.hints.pop(parameters["lti_message_hint"], (None, None, None))
        if fixed.items() - parameters.items() or parameters["login_hint"] != subject:
            return {"state": parameters["state"], "error": "launch_no_longer_valid"}
        claims = self.build_claims(subject, link, picking) | {"nonce": parameters["nonce"]} | (changes or {})
        claims = {name: value for name, value in claims.items() if value is not None}
        token = jwt.encode(claims, jwt.Key.load(key, "RS256"), headers={"kid": "lms"})
        return {"state": parameters["state"], "id_token": token}

    def build_claims(self, subject, link, picking):
        person, now = self.people[subject], int(time.time())
        item = {} if link is None else self.links[link]
        custom = {"username": "$User.username", "canvas_id": "$Canvas.user.id"} | person.get("custom", {})
        unset_sourced_id = "$Person.sourcedId" if self.dialect == "canvas" else None
        grades = {"scope": list(SCOPES.values())[1:], "lineitems": f"{self.url}/columns?type_id=3"}
        claims = {name: person.get(name) for name in ("given_name", "family_name", "email")} | {
            "iss": self.issuer,
            "aud": CLIENT_ID if self.dialect == "moodle" else [CLIENT_ID],
            "azp": CLIENT_ID if self.dialect == "canvas" else None,
            "sub": subject,
            "iat": now,
            "exp": now + 60,
            f"{CLAIM}version": "1.3.0",
            f"{CLAIM}deployment_id": DEPLOYMENT,
            f"{CLAIM}roles": person["roles"],
            f"{CLAIM}context": {"id": self.context, "title": "Regression <b>301</b>"},
            f"{CLAIM}lis": {"person_sourcedid": person.get("lis_person_sourcedid", unset_sourced_id)},
            f"{CLAIM}custom": custom | item.get("custom", {}),
            f"{SPEC}lti-nrps/claim/namesroleservice": {"context_memberships_url": f"{self.url}/members"},
            f"{SPEC}lti-ags/claim/endpoint": grades
            | ({"lineitem": item["column"]} if item.get("column") else {}),
        }
        if not picking:
            return claims | {
                f"{CLAIM}message_type": "LtiResourceLinkRequest",
                f"{CLAIM}target_link_uri": item.get("url", f"{self.tool}/lti/launch/"),
                f"{CLAIM}resource_link": {"id": f"link-{link}"},
            }
        settings = {
            "deep_link_return_url": f"{self.url}/picked",
            "accept_types": ["ltiResourceLink"],
            "accept_presentation_document_targets": ["iframe", "window"],
            "accept_multiple": self.dialect == "moodle",
        }
        return claims | {
            f"{CLAIM}message_type": "LtiDeepLinkingRequest",
            f"{SPEC}lti-dl/claim/deep_linking_settings": settings
            | ({"data": "Opaque"} if self.dialect == "canvas" else {}),
        }

    def decode_signed_token(self, token, audience):
        key = jwt.PyJWKSet.from_dict(self.tool_keys())[jwt.get_unverified_header(token)["kid"]]
        required = {"require": ["exp", "iat"]}
        return jwt.decode(token, key, ["RS256"], required, audience=audience, issuer=CLIENT_ID)

    def receive_deep_links(self, token):
        claims = self.decode_signed_token(token, self.issuer)
        assert claims[f"{CLAIM}message_type"] == "LtiDeepLinkingResponse"
        assert claims[f"{CLAIM}deployment_id"] == DEPLOYMENT
        assert claims.get(f"{SPEC}lti-dl/claim/data", "absent") == (
            "Opaque" if self.dialect == "canvas" else "absent"
        )
        return [self.add_link(item) for item in claims[f"{SPEC}lti-dl/claim/content_items"]]

    def list_members(self, parameters):
        members = []
        for person in self.people.values():
            member = {name: value for name, value in person.items() if name not in ("custom", "can_edit")}
            if not person.get("can_edit", True):  # Moodle's non-editing teacher
                member["roles"] = [LEARNER]
            if self.dialect == "canvas" and parameters.get("rlid") == self.context:
                member["message"] = [{f"{CLAIM}custom": person.get("custom", {})}]
            if person.get("is_listed", True) and parameters.get("role") in (None, *member["roles"]):
                members.append(member)
        return members

    def build_openid_configuration(self):
        return {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "registration_endpoint": f"{self.url}/register",
            "token_endpoint": self.token_url,
            "jwks_uri": f"{self.url}/keys",
            f"{SPEC}lti-platform-configuration": {"product_family_code": self.dialect},
        } | self.configuration_changes

    def register_tool(self, tool):
        """Return the registration response. Canvas's has no deployment id."""
        assert (
            tool["token_endpoint_auth_method"] == "private_key_jwt" and "id_token" in tool["response_types"]
        )
        assert (
            tool[TOOL_CONFIGURATION]["domain"] == urlsplit(tool[TOOL_CONFIGURATION]["target_link_uri"]).netloc
        )
        self.registrations.append(tool)
        self.issuer, self.scopes = self.url, set(tool["scope"].split())
        deployment = {} if self.dialect == "canvas" else {"deployment_id": DEPLOYMENT}
        return tool | {"client_id": CLIENT_ID, TOOL_CONFIGURATION: tool[TOOL_CONFIGURATION] | deployment}

    def receive_score(self, column, score):
        is_canvas, subject = self.dialect == "canvas", score["userId"]
        person = self.people.get(subject)
        if self.dialect == "brightspace" and (person is None or person.get("status") == "Inactive"):
            return 404 if person is None else 403
        if person is None or LEARNER not in person["roles"]:
            return 422 if is_canvas else 400
        if is_canvas and not self.is_published:
            return 422
        timestamp = datetime.strptime(score["timestamp"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
        last = column["times"].get(subject, 0)
        if timestamp < last if is_canvas else int(timestamp) <= int(last):
            return 400 if is_canvas else 409
        if subject in column["locked"]:
            return 500
        extension = score.get(CANVAS_SUBMISSION, {})
        if is_canvas and extension.get("new_submission", True):
            submissions = column["submissions"].setdefault(subject, [])
            if len(submissions) == column["max_attempts"]:
                return 422
            if score["activityProgress"] != "Initialized":
                submissions.append(score.get("submission", {}).get("submittedAt"))
        column["times"][subject] = timestamp
        if subject in column["overridden"] or (is_canvas and extension.get("preserve_score")):
            return 200
        column["grades"].pop(subject, None)
        if score["gradingProgress"] == "FullyGraded" and "scoreGiven" in score:
            scale = column["item"]["scoreMaximum"] / score["scoreMaximum"]
            column["grades"][subject] = score["scoreGiven"] * scale
        return 200


def render_autosubmit_form(action, fields, target="_self"):
    inputs = "".join(
        f'<input type=hidden name="{name}" value="{escape(value)}">' for name, value in fields.items()
    )
    form = f'<form method=post action="{action}" target={target}>{inputs}</form>'
    return f"{form}<script>document.forms[0].submit()</script>"


class LmsRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        lms, url = self.server, urlsplit(self.path)
        parameters = dict(parse_qsl(url.query))
        if url.path == "/open":
            link = int(parameters["link"]) if "link" in parameters else None
            fields = lms.build_login_request(parameters["as"], link, "picking" in parameters)
            frame = '<iframe name=tool title=Tool style="width: 95%; height: 480px"></iframe>'
            self.send_reply(
                frame
                + render_autosubmit_form(f"{lms.tool}/lti/login/", fields, parameters.get("target", "tool"))
            )
        elif url.path == "/authorize":
            self.send_reply(
                render_autosubmit_form(parameters["redirect_uri"], lms.authorize_request(parameters))
            )
        elif url.path == "/keys":
            self.send_reply(
                {"keys": [jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), True) | {"kid": "lms"}]}
            )
        elif url.path == "/members" and self.is_authorized(
            "members", "Accept", "lti-nrps.v2.membershipcontainer"
        ):
            self.send_page(lms.list_members(parameters), parameters, lambda members: {"members": members})
        elif url.path == "/start-registration":
            query = {
                "openid_configuration": f"{lms.url}/openid-configuration",
                "registration_token": lms.registration_token,
            }
            frame = f'<iframe name=tool title=Tool src="{parameters["url"]}?{urlencode(query)}"></iframe>'
            self.send_reply(
                f"{frame}<script>onmessage = event => document.title = event.data.subject</script>"
            )
        elif url.path == "/openid-configuration":
            self.send_reply(lms.build_openid_configuration())
        elif url.path.startswith("/columns/"):
            self.send_column(url, parameters)
        elif url.path == "/columns" and self.is_authorized("columns", "Accept", "lis.v2.lineitemcontainer"):
            self.send_reply([column["item"] for column in lms.columns.values()])
        else:
            self.send_reply({}, 401)

    def do_POST(self):
        lms, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if lms.url + url.path == lms.token_url:
            self.grant_token(dict(parse_qsl(body)))
        elif url.path == "/register" and self.headers["Authorization"] == f"Bearer {lms.registration_token}":
            self.send_reply(lms.register_tool(json.loads(body)))
        elif url.path == "/picked":
            self.send_reply(f"<p>Added {len(lms.receive_deep_links(dict(parse_qsl(body))['JWT']))}</p>")
        elif url.path == "/columns" and self.is_authorized("columns", "Content-Type", "lis.v2.lineitem"):
            self.send_reply({"id": lms.add_column(json.loads(body))}, 201)
        elif url.path.endswith("/scores") and self.is_authorized("scores", "Content-Type", "lis.v1.score"):
            lms.posts.append(json.loads(body))
            column, injected_error = (
                lms.columns.get(int(url.path.split("/")[2])),
                lms.injected_errors and lms.injected_errors.pop(0),
            )
            if column is None or (lms.dialect == "moodle" and url.query != "type_id=3"):
                self.send_reply({}, 404)
            elif injected_error == "hang":  # apply the score, but send no response
                lms.receive_score(column, json.loads(body))
                self.rfile.read()
            else:
                self.send_reply({}, injected_error or lms.receive_score(column, json.loads(body)))
        else:
            self.send_reply({}, 401)

    def send_column(self, url, parameters):
        column = self.server.columns.get(int(url.path.split("/")[2]))
        is_results = url.path.endswith("/results")
        service = ("results", "lis.v2.resultcontainer") if is_results else ("columns", "lis.v2.lineitem")
        if not self.is_authorized(service[0], "Accept", service[1]):
            self.send_reply({}, 401)
        elif column is None:
            self.send_reply({}, 404)
        elif is_results:
            results = [
                {"userId": subject, "resultScore": grade, "resultMaximum": column["item"]["scoreMaximum"]}
                for subject, grade in column["grades"].items()
            ]
            self.send_page(results, parameters, list)
        else:
            self.send_reply(column["item"])

    def send_page(self, items, parameters, build_body):
        lms = self.server
        start = int(parameters.get("page", "From0").removeprefix("From"))  # its letter case matters
        url, end = lms.url + urlsplit(self.path).path, start + lms.page_size
        links = [lms.link_format.format(url, "first")]
        if end < len(items):
            next_query = urlencode(parameters | {"page": f"From{end}"})
            links.append(lms.link_format.format(f"{url}?{next_query}", "next"))
        self.send_reply(build_body(items[start:end]), Link=", ".join(links))

    def grant_token(self, form):
        lms = self.server
        try:
            claims = lms.decode_signed_token(form["client_assertion"], lms.token_url)
        except jwt.PyJWTError, KeyError:
            self.send_reply({"error": "invalid_client"}, 400)
            return
        if set(form["scope"].split()) - lms.scopes:
            self.send_reply({"error": "invalid_scope"}, 400)
            return
        assert form["grant_type"] == "client_credentials" and claims["sub"] == CLIENT_ID
        assert claims["jti"] not in lms.assertions
        lms.assertions.add(claims["jti"])
        token = secrets.token_hex()
        lms.tokens[f"Bearer {token}"] = form["scope"].split()
        self.send_reply({"access_token": token, "token_type": "Bearer", "expires_in": 3600})

    def is_authorized(self, service, header, media_type):
        scopes = self.server.tokens.get(self.headers["Authorization"], [])
        return SCOPES[service] in scopes and self.headers[header] == f"application/vnd.ims.{media_type}+json"

    def send_reply(self, body, status=200, **headers):
        is_page = isinstance(body, str)
        self.send_response(status)
        for name, value in (
            {"Content-Type": "text/html" if is_page else "application/json"} | headers
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if is_page else json.dumps(body)).encode())

    def log_message(self, *_):
        pass
