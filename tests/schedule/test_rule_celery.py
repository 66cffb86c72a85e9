"""Celery's schedule objects, against Celery's own reading of them."""

import random
from datetime import datetime, timedelta, timezone

import celery
import pytest
from celery.schedules import BaseSchedule, crontab, schedule

import later_celery  # noqa: F401  (makes Celery a host)
from later_plugins import ConfigurationError, Rule, configure, every

START = datetime(2027, 1, 1, tzinfo=timezone.utc)
FIELDS = [
    {},
    {"hour": 7},
    {"hour": 7, "minute": 30},
    {"minute": "*/20", "hour": "22-2", "day_of_week": "fri-mon"},
    {"minute": 0, "hour": 9, "day_of_month": 13, "day_of_week": "friday"},
    {"minute": 0, "hour": 9, "day_of_month": "1-7,15-21", "day_of_week": 1},
    {"minute": [5, 35], "hour": {3}, "day_of_month": "2-30/2", "month_of_year": "*/3"},
    {"minute": 0, "hour": 0, "day_of_week": "*/2", "month_of_year": 2},
    {"minute": 0, "hour": 0, "day_of_month": 31},
]


def report():
    pass


def new_app(**conf):
    app = celery.Celery("rules", set_as_current=False, broker="memory://")
    app.conf.update(conf)
    return app


def random_fields(seed):
    rng = random.Random(seed)
    ranges = {"minute": range(60), "hour": range(24), "day_of_week": range(7), "day_of_month": range(1, 29)}
    return {name: rng.sample(values, rng.randint(1, 3)) for name, values in ranges.items()}


@pytest.mark.parametrize("fields", [*FIELDS, *map(random_fields, range(12))], ids=str)
def test_a_crontab_fires_when_celery_says_that_it_is_due(fields):
    app, expected = new_app(), [START]
    celerys = crontab(**fields, app=app, nowfun=lambda: expected[-1])
    for _ in range(70):
        expected.append(expected[-1] + celerys.remaining_estimate(expected[-1]))
    assert Rule(crontab(**fields, app=app)).next(70, after=START) == expected[1:]


def test_a_crontab_equals_its_cron_line_unless_it_has_both_day_fields():
    assert Rule(crontab(minute="*/5")) == Rule("5m")
    assert Rule(crontab(30, 2), "Europe/Paris") == Rule("30 2 * * *", "Europe/Paris")
    assert Rule(crontab(0, "*/2"), "Europe/Paris") == Rule("0 */2 * * *", "Europe/Paris")
    assert Rule(crontab(0, 0, 5, 13), "UTC") != Rule("0 0 13 * 5", "UTC")


def test_a_crontab_is_in_its_apps_zone_even_if_that_is_set_later():
    app = new_app()
    rule = Rule(Rule(crontab(0, 9, app=app)))
    assert rule.to_json()["timezone"] == "UTC"
    configure(timezone="Europe/Paris")
    assert rule.to_json()["timezone"] == "Europe/Paris"
    app.conf.timezone = "Asia/Tokyo"
    assert rule.to_json()["timezone"] == str(app.timezone) == "Asia/Tokyo"


def test_a_scheduled_crontab_is_in_the_zone_of_its_tasks_app(later):
    configure(timezone="Europe/Paris")
    task = new_app(timezone="Asia/Tokyo").task(report, shared=False)
    assert every(crontab(0, 9), task.s()).status().rule == Rule("9am", "Asia/Tokyo")


@pytest.mark.parametrize("options", [{"nowfun": datetime.now}, {"app": new_app(enable_utc=False)}])
def test_a_zone_that_cannot_be_read_is_asked_for(options):
    with pytest.raises(ConfigurationError, match="give timezone="):
        Rule(crontab(0, 9, **options)).next()
    assert Rule(crontab(0, 9, **options), "UTC") == Rule("9am", "UTC")


@pytest.mark.parametrize(
    ("every", "relative", "text"),
    [
        (30.0, False, "30s"),
        (timedelta(days=1), False, "24h"),
        (timedelta(days=1), True, "daily"),
        (timedelta(days=3), True, "every 3 days at midnight"),
        (timedelta(minutes=90), True, "hourly"),
        (timedelta(seconds=150), True, "2m"),
    ],
)
def test_a_schedule_is_an_interval_that_relative_rounds(every, relative, text):
    assert Rule(schedule(every, relative), "Asia/Kolkata") == Rule(text, "Asia/Kolkata")


@pytest.mark.parametrize(
    ("value", "cause"), [(crontab(hour=[]), "never fires"), (schedule(0.5), "shortest"), (BaseSchedule(), "no rule")]
)
def test_what_has_no_rule_is_refused(value, cause):
    with pytest.raises(ConfigurationError, match=cause):
        Rule(value)
