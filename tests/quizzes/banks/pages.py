"""Page object for the editor. Posts the rendered form fields, as a browser without JavaScript does."""

from html.parser import HTMLParser

from django.urls import reverse

from quizzes.banks.forms.editor import ProblemEditor
from quizzes.models import Problem


class FormFieldParser(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.fields = {}
        self.select = self.textarea = None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attrs = dict(attributes)
        if tag == "input" and attrs.get("type") != "file":
            values = self.fields.setdefault(attrs["name"], [])
            if attrs.get("type") not in {"checkbox", "radio"}:
                values.append((attrs.get("value") or "").replace("\n", ""))
            elif "checked" in attrs:
                values.append(attrs.get("value", "on"))
        elif tag == "select":
            self.select = self.fields[attrs["name"]] = []
        elif tag == "option" and ("selected" in attrs or not self.select):
            self.select[:] = [attrs["value"]]
        elif tag == "textarea":
            self.textarea = self.fields[attrs["name"]] = [""]

    def handle_data(self, data):
        if self.textarea:
            self.textarea[0] = data.replace("\r\n", "\n").removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self.textarea = None


class EditorPage:
    def __init__(self, client, problem=None, **query):
        self.client = client
        self.url = (
            reverse("edit_problem", args=[problem.pk], query=query)
            if problem
            else reverse("new_problem", query=query)
        )
        self.load_response(client.get(self.url))

    def load_response(self, response):
        self.response = response
        if response.status_code == 200:
            self.text = response.text
            self.fields = FormFieldParser(self.text).fields
        return self

    def fill_fields(self, values):
        assert set(values) <= set(self.fields), f"fields not on the page: {set(values) - set(self.fields)}"
        self.fields |= {name: text if isinstance(text, list) else [text] for name, text in values.items()}
        return self

    def submit_button(self, name, value=""):
        assert f'name="{name}"' in self.text, f"no button named {name!r} on the page"
        return self.load_response(self.client.post(self.url, self.fields | {name: value}))

    def save(self, action="save"):
        """Submit the form with `action` and return the stored problem."""
        self.submit_button("action", action)
        assert self.response.status_code == 302, self.errors
        return Problem.objects.select_related("latest").latest("latest_id")

    @property
    def errors(self):
        editor: ProblemEditor = self.response.context["editor"]
        return {error.anchor.removeprefix("id_"): error.message for error in editor.errors}
