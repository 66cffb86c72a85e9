import pickle
import sys
from collections import OrderedDict

import pytest

from later_plugins.core.secrets import is_secret
from later_plugins.diagnosis.pickles import outline
from later_plugins.diagnosis.previews import _default


@pytest.mark.parametrize(
    "name", ["password", "API_KEY", "apiKey", "X-Api-Key", "access_token", "Authorization", "stripe_key", "db_pwd"]
)
def test_names_of_secrets(name):
    assert is_secret(name)


@pytest.mark.parametrize("name", ["max_tokens", "author", "shipping", "keyword", "idempotency_key", "passenger"])
def test_other_names(name):
    assert not is_secret(name)


@pytest.mark.parametrize(
    "value",
    [
        {"a": [{"clientSecret": "hunter2"}]},
        {"a": {"b": {"c": {"password": "hunter2"}}}},
        [("Authorization", "hunter2")],
        {"name": "password", "value": "hunter2"},
        "postgres://bob:hunter2@db/shop",
        "https://example.com/?page=2&access_token=hunter2",
        '{"password": "hunter2"}',
        "Bearer hunter2",
        "sk-hunter2hunter2",
        b"hunter2",
    ],
)
def test_a_secret_inside_a_value_is_masked(value):
    assert "hunter2" not in _default([value], {"options": value}, None)


def test_positional_text_is_masked_where_the_names_are_unknown():
    assert _default([7, "hunter2"], {"shop": "acme"}, "text") == "7, ***, shop='acme'"


class Planted:
    def __reduce__(self):
        return sys.exit, ("it was unpickled",)


@pytest.mark.parametrize("protocol", range(2, pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickle_is_outlined_and_nothing_in_it_is_called(protocol):
    plain = [1, -2.5, 10**30, "é", None, True, (), (1, 2, 3, 4), {"a": [{}]}, list(range(1_001))]
    assert outline(pickle.dumps([plain, plain, OrderedDict(a=1)], protocol)) == [plain, plain, {"a": 1}]
    assert repr(outline(pickle.dumps({"x": Planted()}, protocol))) == "{'x': <exit>}"
    with pytest.raises(ValueError, match="pickle"):
        outline(pickle.dumps(plain, protocol)[:-1])


def test_a_value_that_contains_itself_gives_a_short_preview():
    loop = []
    loop += [loop] * 1_000
    assert len(_default(outline(pickle.dumps([loop])), {}, None)) < 2_000
