import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from later_plugins.core.deflating import deflated, inflated

MESSAGE = (
    '{"body":"W1sxXSwge30sIHsiY2FsbGJhY2tzIjogbnVsbCwgImVycmJhY2tzIjogbnVsbCwgImNoYWluIjogbnVsbCwgImNob3J'
    'kIjogbnVsbH1d","content_type":"application/json","headers":{"lang":"py","task":"send","shadow":null,'
    '"eta":null},"delivery":{"exchange":"","routing_key":"celery"}}'
)


def test_a_message_that_was_stored_earlier_is_still_read():
    assert inflated("zQ06MFRHB5empxgYDnyrxJ73i1DxQ4saR7MgJBQA=") == MESSAGE


def test_an_ordinary_message_shrinks_to_a_third():
    assert len(deflated(MESSAGE)) < len(MESSAGE) / 3


@given(st.dictionaries(st.text(), st.text()), st.sampled_from([0, 4_000, 4_096, 100_000]))
def test_any_message_comes_back_whole_and_is_never_longer(fields, padding):
    text = json.dumps(fields | {"padding": "x" * padding})
    assert inflated(deflated(text)) == text
    assert len(deflated(text)) <= len(text)


def test_damage_is_a_value_error():
    with pytest.raises(ValueError, match="damaged"):
        inflated("z////")
