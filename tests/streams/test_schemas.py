"""Schemas, which are stored with their stream."""

import socket

import pytest

from later_plugins import ConfigurationError, SchemaError, Stream
from later_plugins.core import settings
from later_plugins.storage.current import current_store

ORDER = {
    "type": "object",
    "required": ["items"],
    "properties": {"items": {"type": "array", "items": {"$ref": "#/$defs/item"}}},
    "$defs": {"item": {"properties": {"count": {"type": "integer"}}}},
}


def test_a_bad_event_is_refused_with_its_path_and_nothing_is_written(orders):
    orders = Stream("orders", schema=ORDER)
    good, bad = {"items": ({"count": 1},)}, {"items": [{}, {"count": "2"}]}
    with pytest.raises(SchemaError, match=r"item 1: .* data\['items'\]\[1\]\['count'\]: '2' is not") as refusal:
        orders.publish_many([("a", good), ("a", bad)])
    assert refusal.value.path == ("items", 1, "count")
    assert orders.publish("a", good).offset == 0


def test_every_publisher_obeys_the_stored_schema_as_it_changes(orders):
    orders.publish("a")
    Stream("orders").configure(schema=ORDER)
    with pytest.raises(SchemaError, match="'items' is a required property"):
        orders.publish("a")
    Stream("orders").configure(schema=None)
    assert orders.publish("a").offset == 1


def test_a_type_obeys_its_own_schemas_and_the_streams(orders):
    by_type = {"order.*": {"required": ["id"]}, "order.paid": {"required": ["total"]}}
    Stream("orders", schema={"type": "object"}, schemas=by_type).publish("other")
    for kind, data in [("other", 1), ("order.paid", {"id": 1}), ("order.paid", {"total": 1})]:
        with pytest.raises(SchemaError):
            orders.publish(kind, data)
    assert orders.publish("order.paid", {"id": 1, "total": 1}).offset == 1


def test_a_wiped_store_is_given_the_definition_again(redis_url):
    settings.configure(store=redis_url)
    orders = Stream("orders", schema=ORDER, max_events=5)
    orders.publish("a", {"items": []})
    current_store().client.flushdb()
    orders.publish("a", {"items": []})
    assert orders.status().max_events == 5
    with pytest.raises(SchemaError):
        Stream("orders").publish("a")


@pytest.mark.parametrize(
    "make",
    [
        lambda url: {"$ref": url},
        lambda url: {"properties": {"a": {"items": {"$dynamicRef": url}}}},
        lambda url: {"$id": url, "$ref": "other.json"},
        lambda url: {"$ref": "#/hidden", "hidden": {"$ref": url}},
        lambda url: {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"$ref": url}]},
    ],
)
def test_a_reference_outside_the_schema_is_refused_and_never_fetched(make):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(ConfigurationError, match="Nothing is ever fetched"):
            Stream("s", schema=make(f"http://127.0.0.1:{server.getsockname()[1]}/schema.json"))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("schema", "message"),
    [({"type": "text"}, r"schema\['type'\] is not valid"), ({"pattern": "("}, "not valid"), ("{}", "as a dict")],
)
def test_an_invalid_schema_is_refused_where_it_is_declared(schema, message):
    with pytest.raises(ConfigurationError, match=message):
        Stream("s", schema=schema)


def test_a_schema_that_refers_to_itself_without_end_refuses_the_event(later):
    with pytest.raises(SchemaError, match="without end"):
        Stream("s", schema={"$ref": "#"}).publish("a")
