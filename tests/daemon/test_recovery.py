"""What the daemon does with a state folder that is missing, broken or no longer fits."""

import json
import resource
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.events import event, lines
from tests.support.kafka import wait_until
from tests.support.site import SMALL, chatter, replayed, whole

EVENTS = chatter(100)


@pytest.fixture
def begun(either_site):
    return begin(either_site)


def begin(site):
    """Run over the first half of the events, and leave the second waiting."""
    site.send(EVENTS[:1100])
    site.run_to_end(*SMALL)
    site.send(EVENTS[1100:])
    return site


def assert_complete(site):
    assert whole(site.published()) == whole(replayed(EVENTS, *SMALL))


def refusal(site, *options, status=1, **details):
    """Return the message of a run that must change neither the store nor the topic."""
    before = (site.folder / "state.db").read_bytes(), site.published()
    message = site.run_to_end(*SMALL, *options, status=status, **details).stderr.splitlines()[-1]
    assert ((site.folder / "state.db").read_bytes(), site.published()) == before
    return message


def test_without_its_state_it_rebuilds_and_repeats_nothing_even_with_start_now(begun):
    (begun.folder / "state.db").unlink()
    assert "Read 2,000 records" in begun.run_to_end(*SMALL, "--start", "now").stderr
    assert_complete(begun)


def test_a_damaged_newer_or_unfitting_store_is_named_and_left_alone(begun):
    path = begun.folder / "state.db"
    sound = path.read_bytes()
    path.write_bytes(sound.replace(b"u123", b"u124"))
    damaged = refusal(begun)
    assert "is damaged (a checksum of its stream is wrong)" in damaged
    assert "keep the rest of the folder" in damaged

    path.write_bytes(sound)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "from a newer swaywatch (format 99" in refusal(begun)

    path.write_bytes(sound)
    assert "made with --hop 10s, not 5s" in refusal(begun, "--hop", "5s", status=2)
    apart = ("--prefix", f"{begun.prefix}-2", "--topics", begun.events, "--hop", "5s")
    assert "start once with --rebuild" in refusal(begun, *apart, status=2)

    assert "Read 900 records" in begun.run_to_end(*SMALL).stderr
    assert_complete(begun)
    assert "Read 2,000 records" in begun.run_to_end(*SMALL, *apart, "--rebuild").stderr


def test_a_full_disk_stops_it_and_loses_nothing(begun):
    before = (begun.folder / "state.db").read_bytes()
    full = begun.run_to_end(*SMALL, status=1, limits={resource.RLIMIT_FSIZE: 100_000}).stderr
    assert "Cannot keep state in" in full
    assert "free some space" in full
    assert (begun.folder / "state.db").read_bytes() == before
    assert "Read 900 records" in begun.run_to_end(*SMALL).stderr
    assert_complete(begun)


def test_offsets_lost_to_retention_are_refused_and_then_marked_as_warming_up(kafka_site):
    begun = begin(kafka_site)
    begun.cluster.truncate(begun.events, 1200)
    assert "dropped offsets 1,100 to 1,199" in refusal(begun)
    before = len(begun.published())
    begun.run_to_end(*SMALL, "--rebuild")
    sets = [json.loads(each) for each in begun.published()[before::3]]
    assert [(each["window"]["end"][-6:], each["warming_up"]) for each in sets] == [
        ("01:10Z", True),
        ("01:20Z", True),
        ("01:30Z", False),
        ("01:40Z", False),
    ]


def test_a_partition_that_lost_everything_marks_the_backlog_as_warming_up(kafka_site):
    site = kafka_site
    site.cluster.create(site.events, 2)
    site.cluster.spread(site.events, EVENTS[:1100])
    site.run_to_end(*SMALL)
    before = len(site.published())
    site.cluster.spread(site.events, EVENTS[1100:])
    site.cluster.truncate(site.events, 1000)
    site.run_to_end(*SMALL, "--rebuild")
    assert [json.loads(each)["warming_up"] for each in site.published()[before::3]] == [True] * 5


def test_a_partial_set_that_compaction_left_alone_stands_for_the_whole_ones_before_it(kafka_site):
    site = kafka_site
    site.cluster.create(site.seeds, 1)  # Not compacted, so that records can be dropped at will.
    site.feed("-", stdin=lines(EVENTS[:1100]))
    site.run_to_end(*SMALL)
    site.cluster.truncate(site.seeds, site.cluster.read(site.seeds)[-3].offset())
    shutil.rmtree(site.folder)
    site.feed("-", stdin=lines(EVENTS[1100:]))
    site.run_to_end(*SMALL)
    assert site.published()[3:] == replayed(EVENTS, *SMALL)[15:]


def test_a_forget_that_still_waits_outlives_a_rebuild(kafka_site):
    site = kafka_site
    events = [event(n, "like", f"fan{n}", "gone77") for n in range(80)]
    site.cluster.create(site.events, 1)
    site.cluster.send(site.events, [*events[:41], event(41, "forget", "gone77")])
    with site.daemon(*SMALL, "--grace", "5s") as daemon:
        before = len(site.published(9))
        assert daemon.stop() == 0
    site.cluster.send(site.events, events[42:])
    site.cluster.truncate(site.events, 45)
    site.run_to_end(*SMALL, "--rebuild")
    assert len(site.published()) > before
    assert b"gone77" not in b"".join(site.published()[before:]) + site.stored_bytes()


def test_new_campaigns_rebuild_the_windows(begun, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text('[[campaign]]\nname = "tea"\nterms = "tea"\n[[campaign]]\nname = "default"')
    assert (
        "campaigns or their terms have changed"
        in begun.run_to_end(*SMALL, "--config", config).stderr
    )
    assert_complete(begun)


def test_a_forgotten_account_is_in_no_file_and_no_later_message(kafka_site, tmp_path):
    site = kafka_site
    gone, name = "did:plc:forget-me", "Their Handle"

    def about_them(seconds):
        return [
            event(seconds, "post", gone, id=f"p{seconds}", sentiment=1, names={gone: name}),
            *(event(seconds, "like", f"fan{n}", ref=f"p{seconds}") for n in range(500)),
            event(seconds, "reply", "critic", gone, mentions=[gone, "bystander"]),
        ]

    def assert_forgotten():
        assert gone.encode() not in site.stored_bytes()
        assert name.encode() not in site.stored_bytes()
        assert b"bystander" in site.stored_bytes()

    config = tmp_path / "config.toml"
    config.write_text(
        f'[[campaign]]\nname = "c"\nwatch_accounts = "{name}"\nexclude_accounts = "@{gone}2"'
    )
    site.selectors = ("--selectors", "celf,forecast", "--config", config)
    site.cluster.create(site.events, 1)
    site.cluster.send(site.events, [*about_them(0), *about_them(12), *about_them(22)])
    site.run_to_end(*SMALL)
    assert gone.encode() in site.stored_bytes()
    assert gone.encode() in site.published()[0]

    # Dated far ahead of the stream, so that no window will ever close on it.
    site.cluster.send(site.events, [event(10**7, "forget", gone), *about_them(23)])
    with site.daemon(*SMALL, "--grace", "1h", "--idle", "1s") as daemon:
        wait_until(lambda: gone not in daemon.get("/api/seeds")[1], "it is forgotten")
        assert gone not in daemon.get("/metrics")[1]
        assert daemon.stop() == 0
    assert_forgotten()

    before = len(site.published())
    site.cluster.truncate(site.events, 1507)
    site.cluster.send(site.events, [*about_them(31), *about_them(41)])
    site.run_to_end(*SMALL, "--rebuild")
    assert_forgotten()
    later = site.published()[before:]
    assert b"bystander" in later[0]
    assert not any(gone.encode() in each or name.encode() in each for each in later)
