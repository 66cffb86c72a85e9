from enum import Enum, IntEnum
from urllib.parse import unquote
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.text import check_name, escape, redact


class Plan(str, Enum):
    FREE = "free"


class Tier(IntEnum):
    TOP = 7


@pytest.mark.parametrize(
    ("value", "text"), [(7, "7"), (Tier.TOP, "7"), (Plan.FREE, "free"), (UUID(int=0), str(UUID(int=0))), ("é:{", "é:{")]
)
def test_a_name_becomes_plain_text(value, text):
    name = check_name(value, "key")
    assert (type(name), name) == (str, text)


@pytest.mark.parametrize(
    ("value", "cause"),
    [(None, "not NoneType"), (True, "not bool"), (" ", "empty"), ("x" * 1001, "limit is 1,000"), ("a\0", "NUL")],
)
def test_a_bad_name_is_refused(value, cause):
    with pytest.raises(ConfigurationError, match=f"^key .*{cause}"):
        check_name(value, "key")


@given(st.text())
def test_escaping_loses_nothing_and_leaves_no_separator_or_wildcard(text):
    assert unquote(escape(text)) == text
    assert not set(escape(text)) & set(":{}|*?[]/ ")


def test_a_redacted_url_still_says_where_it_points():
    assert redact("redis://user:secret@localhost:6380/2?password=secret") == "redis://localhost:6380/2"


@given(st.text("Z@?=/#:&\n", max_size=8), st.sampled_from(["redis://:{}@h/0", "redis://h/0?password={}", "u:{}@h"]))
def test_no_piece_of_a_password_survives_redaction(password, form):
    if "://" in form or "://" not in password:
        assert "Z" not in redact(form.format(f"Z{password}Z"))
