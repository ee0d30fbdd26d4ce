"""A plain client of the JSON API."""

import json
from http.client import HTTPConnection, HTTPSConnection
from typing import NamedTuple


class Answer(NamedTuple):
    status: int
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def ok(self):
        assert self.status in (200, 202), self.body
        return self.json

    @property
    def refusal(self):
        return self.status, self.json["error"]["reason"]


class JsonApi:
    def __init__(self, address, *, token=None, tls=None):
        self.address = address
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._tls = tls

    def __call__(self, route, body=None, **headers):
        """`route` is a method and a path below /v1. A header's name has underscores for its hyphens."""
        verb, path = route.split()
        options = {"timeout": 600} | ({"context": self._tls} if self._tls else {})
        connection = (HTTPSConnection if self._tls else HTTPConnection)(self.address, **options)
        content = json.dumps(body) if isinstance(body, dict) else body
        given = self._headers | {name.replace("_", "-"): value for name, value in headers.items()}
        try:
            connection.request(verb, path if path.startswith("/") else f"/v1/{path}", content, given)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def finished(self, job):
        while not job["done"]:
            job = self(f"POST {job['name']}:wait").ok
        return job
