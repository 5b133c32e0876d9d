import csv
import io

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from quizzes.accounts.services.tokens import create_token


class TokenApiClient:
    """An API client that uses one enrollment's token and asserts the status of each response."""

    def __init__(self, enrollment, **token_options):
        self.secret = create_token(enrollment.user, **token_options)
        self.client = Client(headers={"Authorization": f"Bearer {self.secret}"}, enforce_csrf_checks=True)

    def call_endpoint(self, method, path, data=None, status=200, **options):
        url = path if path.startswith("http") else f"/api/v1/{path}"
        response = getattr(self.client, method)(url, data, **options)
        assert response.status_code == status, response.getvalue()
        return response.json() if response.get("Content-Type") == "application/json" else response.getvalue()

    def get(self, path, status=200, **query):
        return self.call_endpoint("get", path, query, status)

    def send_json(self, method, path, status=200, **body):
        return self.call_endpoint(method, path, body, status, content_type="application/json")

    def upload_file(self, path, content, status=200, name="file.csv", **fields):
        return self.call_endpoint("post", path, {"file": SimpleUploadedFile(name, content), **fields}, status)

    def list_results(self, path, **query):
        page = self.get(path, **query)
        rows = page["results"]
        while page["next"]:
            page = self.get(page["next"])
            rows += page["results"]
        return rows

    def get_csv_rows(self, path, **query):
        return list(csv.DictReader(io.StringIO(self.get(path, **{"format": "csv"} | query).decode())))
