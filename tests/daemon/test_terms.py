"""`--terms` and the lists of accounts, and what is said of a term that matches nothing."""

import json

import pytest

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.events.campaigns import Matcher
from swaywatch.daemon.config.campaigns import Campaign
from swaywatch.daemon.config.loading import load_settings
from tests.support.command import swaywatch
from tests.support.events import event, lines
from tests.support.site import SMALL, chatter, replayed

KEYS = "--terms", "tea*", "--exclude-accounts", "u1", "--watch-accounts", "@U2"


@pytest.mark.parametrize(
    ("term", "text", "matches"),
    [
        ("delay*", "Delay!", True),
        ("delay*", "so #Delayed", True),
        ("delay*", "undelayed", False),
        ("delay", "delayed", False),
        ("cancel* flight", "a cancelled flight", True),
        ("cancel* flight", "cancelled flights", False),
        ("cancel* flight*", "cancelled flights", True),
        ("水壶*", "新水壶很好", True),
        ("f***", "fine", False),
        ("f***", "oh f***", True),
        ("*", "anything", False),
    ],
)
def test_a_star_at_the_end_of_a_word_matches_by_prefix(term, text, matches):
    assert Matcher([Campaign(name="c", terms=[term])])(text) == matches


def test_the_flags_give_what_a_table_gives_in_replay_and_in_the_daemon(site, tmp_path):
    events = [each | {"text": ["teapot", "rain"][n % 2]} for n, each in enumerate(chatter(40))]
    config = tmp_path / "c.toml"
    config.write_text(
        '[[campaign]]\nname = "default"\nterms = ["tea*"]\n'
        'exclude_accounts = ["u1"]\nwatch_accounts = ["u2"]\n'
    )
    expected = replayed(events, *SMALL, "--config", config)
    assert replayed(events, *SMALL, *KEYS) == expected != replayed(events, *SMALL)
    site.send(events)
    site.run_to_end(*SMALL, *KEYS)
    assert site.published() == expected
    seeds = {seed["user"]: seed for each in expected for seed in json.loads(each)["seeds"]}
    assert ("u1" in seeds, seeds["u2"]["watched"]) == (False, True)


def campaigns(folder, table, **flags):
    (folder / "c.toml").write_text(f"[[campaign]]\n{table}")
    settings = load_settings({"campaign": None, **flags}, str(folder / "c.toml"))
    return [each.model_dump(exclude_defaults=True) for each in settings.campaign]


def test_a_flag_replaces_only_its_own_key_of_a_table_named_default(tmp_path):
    table = 'name = "default"\nterms = ["tea"]\nexclude_terms = ["tea party"]'
    assert campaigns(tmp_path, table, terms="chai") == [
        {"name": "default", "terms": ["chai"], "exclude_terms": ["tea party"]}
    ]


def test_beside_other_tables_only_terms_add_the_default_campaign(tmp_path):
    assert campaigns(tmp_path, 'name = "all"', terms="tea", exclude_accounts="us") == [
        {"name": "all"},
        {"name": "default", "terms": ["tea"], "exclude_accounts": ["us"]},
    ]
    with pytest.raises(UsageError, match="put exclude_accounts in their"):
        campaigns(tmp_path, 'name = "all"', exclude_accounts="us")


def complaints(events, terms):
    said = swaywatch("replay", "-", "--terms", terms, stdin=lines(events)).stderr
    return [line.partition("matches no text.")[2] for line in said.splitlines() if "term '" in line]


def test_each_term_that_matches_nothing_is_reported_with_its_near_misses():
    events = [
        event(0, "reply", "fan", "KettleCorp", text="@Acme_Air my luggage is delayed"),
        event(1, "reply", "fan", "KettleCorp", text="rain"),
    ]
    assert complaints(events, "rain,delay,acme air,lugage,kettle,zebra") == [
        " Near misses: 'delayed'. To match every word that starts with it, give 'delay*'.",
        " Near misses: '@acme_air'.",
        " Near misses: 'luggage'.",
        " Terms match only text, not accounts like 'kettlecorp'.",
        "",
    ]


def test_a_near_miss_never_names_a_forgotten_account():
    events = [
        event(0, "reply", "fan", "7", text="@AcmeGone and @AcmeKept", names={"7": "AcmeGone"}),
        event(1, "forget", "7"),
    ]
    [complaint] = complaints(events, "acme")
    assert ("acmekept" in complaint, "gone" in complaint) == (True, False)


def test_terms_on_a_file_without_text_say_so():
    done = swaywatch("replay", "-", "--terms", "tea", stdin=lines([event(0, "like", "a", "b")]))
    assert "No event has a text" in done.stderr
