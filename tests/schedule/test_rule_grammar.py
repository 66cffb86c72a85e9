from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from later_plugins.core.errors import ConfigurationError
from later_plugins.schedule.rule import Rule

# A description, and the ways of writing the rule that it describes.
INTERVALS = {
    "every second": [1, "1s", "each second"],
    "every 10 minutes": ["10m", " Every 10 Min ", 600, "600", timedelta(minutes=10), "PT10M", "@every 10m"],
    "every 5 minutes": ["5m", "*/5 * * * *", "every five minutes"],
    "every 30 minutes": ["every half hour", "every half an hour", "every thirty minutes"],
    "every hour": ["1h", "once an hour"],
    "every 1 hour 30 minutes": ["1h30m", "1.5h", "every 1 hour and 30 minutes"],
    "every 24 hours": ["1d", "every 1 day"],
}
CALENDARS = {
    "every day at 00:00": ["daily", "every day", "@daily", "@MIDNIGHT", "midnight", "0 0 1-31 * mon", "0 0 ? * *"],
    "every day at 09:00 and 17:30": ["9am, 5:30 p.m.", "daily at 17h30 and at 9", "at 9 o'clock & 17.30 every day"],
    "every weekday at 09:00": ["0 9 * * monday-friday", "Monday through Friday at 9", "9am on business days"],
    "every Monday, Wednesday and Friday at 12:00": ["mon/wed/fri 12 noon", "0 12 * * 1, 3, 5"],
    "every Monday and Friday to Sunday at 00:00": ["fri\u2013mon", "weekends, Fridays and Mon."],
    "every Saturday and Sunday at 00:00": ["weekend", "0 0 * * sat-sun", "0 0 * * 6,7"],
    "every Sunday at 00:00": ["weekly", "@weekly", "every week on sunday"],
    "every Monday in February at 00:00": ["mondays in feb", "0 0 30 2 mon"],
    "every day in January, November and December at 06:00": ["daily from nov to jan at 6am"],
    "on the 1st of every month at 00:00": ["monthly", "@monthly", "first of the month", "0 0 1-1/5 * *"],
    "on the 15th of every month at 08:00": ["15th of month at 8", "monthly on the 15th at 8am", "day 15 of month 8:00"],
    "on the 1st to 3rd and last day of every month at 00:00": ["0 0 1-3,L * *", "1st-3rd and end of month"],
    "on the first Monday of every month at 09:00": ["first monday of month at 9am", "0 9 * * mon#1"],
    "on the first Monday, third Monday and last Friday of every month at 00:00": [
        "1st and 3rd mon and last fri of the month",
        "0 0 * * 1#1,1#3,5L",
    ],
    "on the last weekday of every month at 00:00": ["last working day of each month", "0 0 LW * *"],
    "on the 1st of January, April, July and October at 00:00": ["quarterly", "every 3 months", "0 0 1 */3 *"],
    "on the 1st of January at 00:00": ["yearly", "@annually", "every year on jan 1"],
    "on the 29th of February at 09:00": ["feb 29 at 9", "at 9:00, 29 february"],
    "every weekday at 08:00": ["Mon..Fri 08:00", "M-F 8am", "between mon and fri at 8", "weekdays: 08:00"],
    "on the 1st to 5th of every month at 00:00": ["1..5 of month", "from the 1st until the 5th of month"],
    "on the 1st of June at 00:00": ["yearly in june", "once a year in june"],
    "on the 1st of January to June at 00:00": ["monthly from jan to jun"],
    "every day in June at 09:00": ["at 9am in june", "every day in the month of june at 9"],
    "every hour at :00, every day in June": ["hourly in june", "hourly in the month of june"],
    "every Sunday in June at 00:00": ["weekly in june"],
    "on the 15th of January, April, July and October at 00:00": ["quarterly on the 15th"],
    "on the last day of March, June, September and December at 00:00": ["at the end of each quarter", "quarter-end"],
    "on the first Monday of January at 00:00": ["first monday of the year"],
    "on the 1st of every month at 09:00": ["at the start of the month at 9"],
    "every day at 09:00 and 17:00": ["twice daily at 9am/5pm", "2 times a day at 9 and 17"],
    "every Monday and Thursday at 00:00": ["twice a week on mon + thu"],
    "every hour at :00": ["hourly", "@hourly", "0 * * * *", "every hour on the hour"],
    "every hour at :20": ["every hour at minute 20", "twenty past every hour", "at 20 minutes past the hour"],
    "every hour at :30": ["every hour on the half hour", "half past every hour", "At minute 30 past every hour"],
    "every day at 18:00": ["daily at six pm", "six o'clock in the evening", "every evening at 6", "nightly at 6"],
    "every day at 16:45": ["quarter to five pm", "four forty-five pm", "at 4:45 in the afternoon"],
    "every day at 02:05": ["every night at 2:05", "at two oh five", "five past two in the morning"],
    "every day at 12:00": ["12:00 noon", "12pm noon", "twelve noon", "12noon"],
    "every Monday at 00:00": ["mondays at 12:00 midnight", "monday 00:00 midnight", "monday at 12 a.m. midnight"],
    "every Monday to Saturday at 09:00": ["daily except sunday at 9", "every day at 9 but not on sundays"],
    "every Monday to Thursday and Sunday at 06:00": ["0 6 * * 7-4", "0 6 * * sun-thu"],
    "every day at 00:00, 02:00 and 22:00": ["0 22-2/2 * * *"],
    "every Monday and Friday to Sunday in January and December at 00:00": ["0 0 * dec-jan fri-mon"],
    "on the 21st of every month at 00:00": ["twenty-first of the month"],
    "on the first weekday of every month at 00:00": ["0 0 1W * *"],
    "on the 1st of January, March, May, July, September and November at 00:00": ["every other month"],
    "every 2 weeks on Friday at 10:00": ["every other friday at 10:00", "10am on alternate fridays"],
    "every 2 days at 09:00": ["every other day at 9", "at 9am every two days", "every other morning at 9"],
    "every 14 days at 09:00": ["fortnightly at 9", "every other week at 9", "every 2 weeks at 9am"],
    "every hour at :10 and :45, every weekday": ["10,45 * * * 1-5", "weekdays hourly at :10, :45"],
    "every 2 hours, every Saturday": ["0 */2 * * 6", "every 2 hours on saturdays"],
    "every 15 minutes from 09:00 to 16:45, every weekday": [
        "*/15 9-16 * * 1-5",
        "weekdays every 15 min between 9am and 4:45pm",
        "every 15m 9:00-16:45 mon-fri",
    ],
}
CRON_ONLY = {
    "0 6 15W * *": "on the weekday nearest the 15th of every month at 06:00",
    "0 0 13 * 5": "on the 13th of every month and every Friday at 00:00",
    "0 0 */15 * 5": "on the 1st, 16th and 31st of every month, if that is a Friday, at 00:00",
    "*/30 9-11,14 * * *": "at :00 and :30 in hours 9 to 11 and 14",
}
REFUSED = {
    "weekday at 25:00": "no such hour",
    "wekday at 09:00": "unknown word 'wekday'; did you mean 'weekday'",
    "0 0 30 2 *": "never fires",
    "0s": "interval of zero",
    "0 9 * *": "cron has five",
    "0 0 9 * * *": "cron has five",
    "60 * * * *": "'60' as its minute",
    "0 0 * * fry": "'fry' as its day of the week",
    "0 0 */31 * 1#3": "never fires",
    "@dayly": "did you mean '@daily'",
    "500ms": "shortest is 1s",
    "-5m": "negative",
    "10M": "minutes or months",
    "every 3M on the 15th": "minutes or months",
    "every 30 seconds on weekdays": "cannot use 'seconds' here",
    "1h30": "no unit on 30",
    "every 10 minuts": "did you mean 'minutes'",
    "": "empty",
    "every": "names no day",
    "monday at": "no time",
    "april 31": "never fires",
    "32nd of month": "no such day",
    "6th monday of month": "never fires",
    "every second monday": 'add "of month"',
    "every other weekday": "no clear stride",
    "biweekly": "no clear stride",
    "every 2 days on monday": "no one rule",
    "every 2 weeks daily": "no one rule",
    "every other friday in march": "no one rule",
    "every 400 days at 9": "a year at most",
    "every 5 months": "do not divide a year",
    "monthly on monday": "no one rule",
    "last 3 days of month": "no one rule",
    "second last day of month": "no one rule",
    "2 mondays a month": "no one rule",
    "1st of month and every friday": "no one rule",
    "3 days a month": "anchor=",
    "every 3rd month": "anchor=",
    "jan 1 and jul 4": "no one rule",
    "second to last day of month": "no one rule",
    "monday at 9 and friday at 17": "two rules",
    "daily except the 15th": "only days of the week",
    "sunday except weekends": "never fires",
    "mondays at 12:30 noon": "two different times",
    "12am noon": "two different times",
    "at noon 12:00": "write one time",
    "at 9 15": "write one time",
    "at 9 10 pm": "write one time",
    "at 9am and 5": "5am or 5pm",
    "nightly": "add a time",
    "friday night at 1": "the day named or the next",
    "every morning at 6pm": "not in the morning",
    "at 8 and 10 in the evening": "several times",
    "every 15 minutes past the hour": "unknown word 'past'",
    "9am EST": "several zones",
    "9am UTC+5:30": "offset with no zone",
    "TZ=UTC+2 0 9 * * *": "POSIX",
    "0 6 31W 2 *": "never fires",
    "0 6 32W * *": "day of the month",
    "0 6 15W * */2": "nearest weekday",
    "0 25-2 * * *": "as its hour",
    "at 2 and 5pm": "2am or 2pm",
    "day at 09:00:30": "whole minutes",
    "hourly from 9 to 5": "5am or 5pm",
    "hourly from 22 to 5": "end before they start",
    "at 8, 12, 4": "4am or 4pm",
    "every january at 9am": "one day of that month or all",
    "jan..mar": "one day of that month or all",
    "yearly on mondays in june": "no one rule",
    "1 may 9": "no one rule",
    "march 15 9": "no one rule",
    "last month": "no one rule",
    "40th day of the quarter": "within the month or across",
    "every third day of month": "one day or a stride",
    "daily and monday": "two rules",
    "every monday and every hour": "two rules",
    "every hour and on the half hour": "two rules",
    "every friday and every other monday": "two rules",
    "every other monday and every friday": "different strides",
    "every hour of the month": "on which days",
    "daily from monday": "no start date",
    "once at 9am": "single time",
    "in a week": "does not repeat",
    "twice a day": "that many times",
    "once a week on weekdays": "that many times",
    "every 5 minutes except sunday from 2am to 4am": 'times after "except"',
    "every 10 minutes past 9": "unknown word 'past'",
    "every hour in june every year": "on which days",
    "hourly every 3 months": "on which days",
    "every second june": "one day or a stride",
    "last june": "no one rule",
    "every 2 weeks except sunday": "no one rule",
    "every other noon": "no clear stride",
    "on 15.03 at 9": "a date or a time",
    "0930": "time of day or a number of seconds",
    "every 7 minutes on monday": "does not divide a day",
    "every 2 hours at 9:00": "both a step and a time",
    "day at 9am Asia/Tokyo": "only one zone",
}


def pairs(table):
    return [(text, description) for description, texts in table.items() for text in [description, *texts]]


@pytest.mark.parametrize(("text", "description"), pairs(INTERVALS))
def test_spellings_of_an_interval_are_one_rule(text, description):
    assert Rule(text).describe() == description
    assert Rule(text).to_json() == Rule(description).to_json()


@pytest.mark.parametrize(("text", "description"), pairs(CALENDARS))
def test_spellings_of_a_wall_clock_rule_are_one_rule(text, description):
    rule = Rule(text, "Asia/Tokyo")
    assert rule.describe() == f"{description} (Asia/Tokyo)"
    assert rule.to_json() == Rule(rule.describe()).to_json()


@pytest.mark.parametrize(("text", "description"), CRON_ONLY.items())
def test_what_only_cron_can_say_is_described_too(text, description):
    assert Rule(text, "UTC").describe() == f"{description} (UTC)"


@pytest.mark.parametrize("text", ["9am europe/paris", "at 9 in Europe/Paris", "CRON_TZ=Europe/Paris 0 9 * * *"])
def test_the_text_may_name_the_zone(text):
    assert Rule(text) == Rule("day at 09:00", "Europe/Paris")


@pytest.mark.parametrize("text", ["9am UTC-5 on weekdays", "weekdays at 9 GMT-05:00", "weekdays at 9:00 -0500"])
def test_the_text_may_give_an_offset(text):
    assert Rule(text).next(after="2027-07-01 00:00Z")[0].isoformat() == "2027-07-01T09:00:00-05:00"


@pytest.mark.parametrize(("text", "cause"), [*REFUSED.items(), (None, "not a duration"), (True, "not a duration")])
def test_a_refusal_names_the_cause(text, cause):
    with pytest.raises(ConfigurationError, match=cause):
        Rule(text, "UTC")


def test_long_text_is_refused_unread():
    with pytest.raises(ConfigurationError, match="more than 500 characters") as refusal:
        Rule("monday, " * 1_000_000)
    assert len(str(refusal.value)) < 200


@pytest.mark.parametrize("piece", ["1", "1 ", "1s", "1m, ", "1.", "9am ", "1,", "1st ", "1-", "mon-", "1/", "at 1 "])
def test_repetitive_text_just_under_the_limit_is_refused_without_runaway_backtracking(piece):
    with pytest.raises(ConfigurationError):
        Rule(piece * (490 // len(piece)) + "!")


WORDS = sorted({word for text in [*CALENDARS, *REFUSED, *INTERVALS] for word in text.split()} | {"-", "0", "\u0663"})
TERMS = [*"*0157?L,-/#", "*/2", "31", "LW", "mon", "5L", "15W", "1#5", "\u00b2"]
FIELDS = st.just("*") | st.lists(st.sampled_from(TERMS), min_size=1, max_size=3).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=600)
@given(
    st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join)
    | st.lists(FIELDS, min_size=5, max_size=5).map(" ".join)
    | st.text()
    | st.floats()
    | st.integers()
    | st.timedeltas()
)
def test_any_input_gives_a_working_rule_or_our_own_error(value):
    try:
        rule = Rule(value, "UTC")
    except ConfigurationError:
        return
    first = rule.after(0)
    assert rule.last(2, 0, first) == [first]
    assert Rule.from_json(rule.to_json()) == rule
    assert rule.describe()
