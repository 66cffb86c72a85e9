import json
import re
import tracemalloc
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from later_plugins.core.errors import SerializationError
from later_plugins.core.jsonvalue import MAX_DEPTH, encode

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=10)


@given(VALUES)
def test_json_values_come_back_unchanged(value):
    text = encode(value)
    assert text.isascii()
    assert repr(json.loads(text)) == repr(value)


@given(VALUES)
def test_the_limit_is_exact(value):
    size = len(encode(value))
    encode(value, limit=size)
    with pytest.raises(SerializationError, match="larger than"):
        encode(value, limit=size - 1)


def test_a_tuple_becomes_a_list_and_a_large_integer_stays_exact():
    assert json.loads(encode((1, (10**400,)))) == [1, [10**400]]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"rows": [1, {"on": date(2030, 1, 1)}]}, "result['rows'][1]['on'] is of type date"),
        ([float("nan")], "result[0] is nan"),
        ({"a": {1: 2}}, "result['a'] has the key 1"),
        ({1}, "result is of type set"),
        ([b""], "result[0] is of type bytes"),
        ([10**5000], "result[0] is an integer of more than"),
    ],
)
def test_anything_else_is_refused_with_its_path(value, message):
    with pytest.raises(SerializationError, match=re.escape(message)):
        encode(value, "result")


def test_nesting_is_limited_and_a_cycle_is_refused():
    deepest = json.loads("[" * MAX_DEPTH + "]" * MAX_DEPTH)
    assert json.loads(encode(deepest)) == deepest
    cycle = []
    cycle.append(cycle)
    for value in ([deepest], cycle):
        with pytest.raises(SerializationError, match="nested more than"):
            encode(value)


@pytest.mark.parametrize("part", ["x" * 4_000, 10**4_000, {"k" * 4_000: 0}], ids=["text", "integer", "key"])
def test_a_huge_value_is_refused_without_being_written_out(part):
    value = [part] * 10_000
    tracemalloc.start()
    try:
        with pytest.raises(SerializationError, match="larger than"):
            encode(value)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
