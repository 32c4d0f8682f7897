import numpy as np
import pytest

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.times import DAY, HOUR, MINUTE, SECOND
from swaywatch.daemon.config.loading import load_settings
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.windows import fitted_to, windowing_for
from tests.support.command import swaywatch
from tests.support.kafka import free_ports


def test_a_flag_overrides_a_variable_which_overrides_the_file(tmp_path, monkeypatch):
    config = tmp_path / "swaywatch.toml"
    text = 'k = 1\ngrace = "1s"\nmax-links = 1\nscenarios = ["Negative"]\n'
    config.write_text(text, encoding="utf-8-sig", newline="\r\n")
    monkeypatch.setenv("SWAYWATCH_K", "2")
    monkeypatch.setenv("SWAYWATCH_GRACE", "2s")
    flags = {"k": "3", "grace": None, "max_links": None, "scenarios": None}
    settings = load_settings(flags, str(config))
    assert (settings.k, settings.grace, settings.max_links) == (3, 2 * SECOND, 1)
    assert settings.scenarios == ["negative"]


def test_rbneims_settings_merge_key_by_key(tmp_path, monkeypatch):
    config = tmp_path / "swaywatch.toml"
    config.write_text("[rbneim]\nwalks = 1\nlength = 7\nlearning-rate = 0.025\n")
    monkeypatch.setenv("SWAYWATCH_RBNEIM", "walks=2, Roles=Coarse")
    given = load_settings({"rbneim": "walks=3"}, str(config)).rbneim.model_dump(exclude_unset=True)
    assert given == {"walks": 3, "length": 7, "learning_rate": 0.025, "roles": "coarse"}


@pytest.mark.parametrize(
    ("given", "window", "hop"),
    [
        ({}, 6 * HOUR, 15 * MINUTE),
        ({"window": "1d"}, DAY, HOUR),
        ({"window": "10s"}, 10 * SECOND, SECOND // 2),
        ({"hop": "1h"}, 6 * HOUR, HOUR),
    ],
)
def test_the_window_and_hop_that_follow_from_the_options(given, window, hop):
    windowing = windowing_for(Settings(**given))
    assert (windowing.window, windowing.hop) == (window, hop)


def test_stray_times_do_not_stretch_the_window_chosen_for_files():
    times = np.concatenate([[0], 9000 * DAY + np.arange(1000) * 4 * DAY // 1000, [20_000 * DAY]])
    assert fitted_to(Settings(), times).window == DAY


@pytest.mark.parametrize(
    ("arguments", "variables", "status", "words"),
    [
        ("replay missing.jsonl", {}, 2, "Cannot read missing.jsonl: No such file"),
        ("replay .", {}, 2, "Cannot read .: Is a directory"),
        ("replay -", {}, 2, "no usable event in standard input"),
        ("replay - -", {}, 2, "can be read only once"),
        ("replay", {}, 2, "Missing argument"),
        ("replay - --windwo 6h", {}, 2, "--window"),
        ("replay - --window 6", {}, 2, "--window '6' needs a number and a unit"),
        ("replay - --window 0s", {}, 2, "--window must be"),
        ("replay - --window 1h --hop 2h", {}, 2, "--hop (2h) is longer than --window (1h)"),
        ("replay - --window 1h --hop 25m", {}, 2, "whole number of --hop (25m), such as 50m"),
        ("demo -k 0", {}, 2, "-k '0' should be greater"),
        ("demo --selectors magic", {}, 2, "--selectors 'magic' should be 'celf', 'rbneim',"),
        ("demo", {"SWAYWATCH_K": "many"}, 2, "SWAYWATCH_K 'many' should be a valid integer"),
        ("demo --config {typo}", {}, 2, "unknown key 'windw'; the nearest known one is 'window'"),
        ("demo --config missing.toml", {}, 2, "Cannot read missing.toml"),
        ("enrich", {}, 2, "--bootstrap HOST:PORT"),
        ("run --enriched", {}, 2, "--enriched needs Kafka"),
        ("run --sasl-username me", {}, 2, "--sasl-username is for Kafka"),
        ("move --bootstrap {closed} --state absent", {}, 2, "There is no embedded log in absent"),
        ("run --bootstrap kafka", {}, 2, "should be HOST:PORT"),
        ("run --bootstrap {closed}", {}, 1, "No Kafka broker answers at 127.0.0.1:"),
        ("feed - --bootstrap {closed}", {}, 1, "No Kafka broker answers"),
        ("tail --bootstrap {closed}", {}, 1, "No Kafka broker answers"),
    ],
)
def test_a_mistake_gets_one_sentence(tmp_path, arguments, variables, status, words):
    typo = tmp_path / "typo.toml"
    typo.write_text('windw = "6h"')
    arguments = [
        each.format(typo=typo, closed=f"127.0.0.1:{free_ports(1)[0]}") for each in arguments.split()
    ]
    done = swaywatch(*arguments, status=status, **variables)
    [sentence] = done.stderr.splitlines()
    assert words in sentence
    assert not done.stdout


def test_a_table_is_judged_after_its_layers_are_merged(monkeypatch):
    monkeypatch.setenv("SWAYWATCH_RBNEIM", "bridges=0")
    assert load_settings({"rbneim": "leaders=0.95"}, None).rbneim.leaders == 0.95
    monkeypatch.setenv("SWAYWATCH_RBNEIM", "leaders=0.8")
    with pytest.raises(UsageError, match="SWAYWATCH_RBNEIM with --rbneim should have leaders"):
        load_settings({"rbneim": "bridges=0.5"}, None)
