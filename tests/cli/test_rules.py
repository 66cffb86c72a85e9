from .running import as_json, command, mistake


def test_lint_says_what_a_rule_means_with_or_without_quotes():
    meaning = as_json("lint", "0 9 * * 1-5")
    assert meaning == as_json("lint", "Weekday", "at", "9am")
    assert "09:00" in meaning["description"]
    assert "needs a time zone" in command("lint", "0 9 * * 1-5")
    assert "needs a time zone" not in command("lint", "0 9 * * 1-5", "--timezone", "UTC")


def test_lint_refuses_a_bad_rule_in_one_line(tmp_path):
    assert "61" in mistake("lint", "61 * * * *")
    assert "Mars" in mistake("lint", "daily at 09:00", "--timezone", "Mars")
    assert "in quotes" in mistake("lint", "0", "9", tmp_path, tmp_path, "1-5")


def test_simulate_lists_the_times_across_a_change_of_the_clocks():
    arguments = ("simulate", "daily at 09:00", "--next", 2, "--timezone", "Europe/Paris", "--after", "2027-03-27")
    assert as_json(*arguments) == ["2027-03-27T09:00:00+01:00", "2027-03-28T09:00:00+02:00"]
    assert "2027-03-28 09:00:00+02:00  Sun  CEST" in command(*arguments)
    assert len(as_json("simulate", "15m")) == 10


def test_simulate_does_not_guess_a_zone(monkeypatch):
    monkeypatch.setattr("later_plugins.core.hosts._chosen", [])
    assert "--timezone" in mistake("simulate", "daily at 09:00")
