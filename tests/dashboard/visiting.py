"""A visitor who reads pages, follows their links and sends their forms, with no browser."""

from html.parser import HTMLParser
from urllib.parse import parse_qs, urlsplit

import pytest
from werkzeug.exceptions import NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from later_plugins.dashboard.routes import ROUTES

PREFIX = "/ops/later"
OWN = {"Origin": "http://localhost"}
READS = sorted(rule.rule for rule in ROUTES.iter_rules() if "GET" in rule.methods)
CHANGES = sorted(rule.rule for rule in ROUTES.iter_rules() if "POST" in rule.methods)

both_stores = pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
one_store = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def mounted(application):
    return DispatcherMiddleware(NotFound(), {PREFIX: application})


def route_of(url):
    return urlsplit(url).path.removeprefix(PREFIX)


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.response, self.status = response, response.status_code
        self.elements, self.links, self.forms, self._words = [], [], [], []
        if response.mimetype == "text/html":
            self.feed(response.text)
        self.text = " ".join(" ".join(self._words).split()).replace(" .", ".").replace(" ,", ",")

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, found := dict(attributes)))
        if link := found.get("href") or found.get("src"):
            self.links += [] if link.startswith("#") else [link.partition("#")[0]]
        if tag == "form":
            self.forms.append({"method": "get", **found, "fields": {}})
        elif tag == "input" and found.get("type") in ("hidden", "checkbox") and "name" in found:
            self.forms[-1]["fields"].setdefault(found["name"], []).append(found["value"])
        elif "formaction" in found and found["formaction"] != self.forms[-1]["action"]:
            self.forms.append({**self.forms[-1], "action": found["formaction"]})

    def handle_data(self, data):
        self._words.append(data)

    def form(self, route):
        """The first that goes there, with every row ticked."""
        return next(form for form in self.forms if route_of(form["action"]) == route)

    def linked(self, route, field):
        """The values of a field in the links to a route."""
        queries = (parse_qs(urlsplit(link).query) for link in self.links if route_of(link) == route)
        return [query[field][0] for query in queries if field in query]

    @property
    def next(self):
        return next((found["href"] for _, found in self.elements if found.get("rel") == "next"), None)


class Visitor:
    def __init__(self, client):
        self.client = client

    def open(self, route, /, **query):
        return Page(self.client.get(PREFIX + route, query_string=query))

    def follow(self, link):
        return Page(self.client.get(link))

    def send(self, form, **typed):
        fields = form["fields"] | typed
        if form["method"] == "get":
            return Page(self.client.get(form["action"], query_string=fields))
        response = self.client.post(form["action"], data=fields, headers=OWN)
        return self.follow(response.location) if response.status_code == 303 else Page(response)

    def crawl(self):
        """Every page that links lead to, by its address. Of those that differ only in a tab or a span, one."""
        pages, todo = {}, [f"{PREFIX}/"]
        while todo:
            if (link := todo.pop()) not in pages:
                pages[link] = self.follow(link)
                tabs = (route_of(link) == "/jobs" and "?" in link) or "span=" in link
                todo += [each for each in pages[link].links if not (tabs and route_of(each) == route_of(link))]
        return pages
