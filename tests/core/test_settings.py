from pathlib import Path

import pytest

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.settings import configure, overridden, pinned, settings


def test_configure_beats_the_environment_and_none_gives_way_to_it(monkeypatch):
    monkeypatch.setenv("LATER_LEASE", " 1 Minute ")
    configure(lease=5)
    assert settings().lease == 5_000
    configure(lease=None)
    assert settings().lease == 60_000


def test_variables_are_read_as_people_type_them(monkeypatch):
    for name, text in {"ALLOW_EVICTION": "Yes", "TIMEZONE": "america/new york", "NAMESPACE": " "}.items():
        monkeypatch.setenv(f"LATER_{name}", text)
    assert (settings().allow_eviction, settings().timezone, settings().namespace) == (True, "America/New_York", "later")


def test_later_url_beats_later_db(monkeypatch):
    monkeypatch.setenv("LATER_DB", "jobs.db")
    assert settings().store == Path("jobs.db")
    monkeypatch.setenv("LATER_URL", "sqlite:///other.db")
    configure()
    assert settings().store == "sqlite:///other.db"


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("LATER_RETENTION", "10M")
    with pytest.raises(ConfigurationError, match="LATER_RETENTION='10M' is ambiguous"):
        settings()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"namespce": "x"}, "did you mean 'namespace'"),
        ({"lease": "10ms"}, "at least 1s"),
        ({"retention": 0}, "more than zero"),
        ({"allow_eviction": "maybe"}, "neither true nor false"),
        ({"timezone": "Europe/Pariss"}, "did you mean 'Europe/Paris'"),
        ({"timezone": "../etc/passwd"}, "unknown"),
    ],
)
def test_a_bad_option_is_refused_and_changes_nothing(options, cause):
    before = settings()
    with pytest.raises(ConfigurationError, match=cause):
        configure(broker_name="changed", **options)
    configure()
    assert settings() == before


def test_an_override_is_undone_with_whatever_was_set_inside_it():
    configure(namespace="outer")
    with overridden(namespace="inner"):
        configure(lease=5)
        assert settings().namespace == "inner"
    assert (settings().namespace, settings().lease) == ("outer", 30_000)


def test_the_repr_holds_no_password():
    configure(store="redis://:hunter2@localhost")
    assert "hunter2" not in repr(settings())


def test_a_pin_outlasts_one_inside_it():
    with pinned(lease="5s"):
        with pinned(namespace="inner"):
            assert (settings().lease, settings().namespace) == (5_000, "inner")
        configure(lease="9s")
        assert (settings().lease, settings().namespace) == (5_000, "later")
