"""The embedded log stays small, and lets go of what is forgotten or deleted."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.clock import FakeClock, stepped
from tests.support.events import HOSTILE, columns, event, lines, random_events
from tests.support.planted import messages_of
from tests.support.site import SMALL, Site, chatter, replayed, whole

GONE, HANDLE = "did:plc:forget-me", "their.handle"


def test_on_an_endless_stream_the_folder_stops_growing(site):
    events, sizes = chatter(6000, per_second=3), []
    with stepped(site, FakeClock(6000), grace="0s", history=100) as daemon:
        for start in range(0, len(events), 600):
            daemon.take(events[start : start + 600])
            daemon.save()
            sizes.append(len(site.stored_bytes()))
    # The last window and three more of post memory, and the hop that is open.
    assert site.values(site.events) == lines(events[-3 * 130 :]).splitlines()
    assert site.published() == whole(replayed(events, *SMALL))[-3 * 100 :]
    assert max(sizes[20:]) < 1.05 * max(sizes[:10])


def test_a_backlog_is_kept_until_it_is_read_and_then_its_room_is_given_back(site):
    events = chatter(3000, per_second=30)
    with stepped(site, FakeClock(3000), grace="0s", history=1, scenarios="any", k=1) as daemon:
        daemon.take(events)  # One poll reads only the start.
        full = (site.folder / "log.db").stat().st_size
        daemon.save()
        unread = lines(events[daemon.status.outcomes.counts["accepted"] :]).splitlines()
        assert len(unread) > 50_000
        assert site.values(site.events)[-len(unread) :] == unread
        daemon.live_for(2)
    assert (site.folder / "log.db").stat().st_size < full / 2


def test_unread_input_stays_however_old_it_is(site):
    old = [event(-5000 - n, "like", "fan", "star") for n in range(5)]
    site.send(old)
    with stepped(site, FakeClock(300), grace="0s", start="now") as daemon:
        daemon.take(chatter(300, per_second=1))
        daemon.send(old)
        daemon.save()
    kept = site.values(site.events)
    assert kept[:5] == kept[-5:] == lines(old).splitlines()
    assert len(kept) < 150


def test_a_stray_time_holds_no_other_record_in_the_log(site):
    events = chatter(600, per_second=1)
    with stepped(site, FakeClock(10**7), grace="0s") as daemon:
        daemon.take([*events[:9], event(10**7, "post", "stray"), *events[9:]])
        daemon.save()
    assert len(site.values(site.events)) == 1 + 130


def test_what_is_kept_rebuilds_the_same_windows(site):
    posts = [event(n, "post", f"star{n % 7}", id=f"p{n}", sentiment=0.5) for n in range(400)]
    likes = [event(n, "like", f"fan{n % 31}", ref=f"p{n - 85}") for n in range(400)]
    events = sorted(posts + likes, key=lambda each: each["time"])
    site.send(events[:600])
    site.run_to_end(*SMALL)
    assert len(site.values(site.events)) < 300
    site.send(events[600:])
    site.run_to_end(*SMALL, "--rebuild")
    assert whole(site.published()) == whole(replayed(events, *SMALL))


def about_them(seconds):
    post = f"at://{GONE}/app.bsky.feed.post/{seconds}"
    return [
        event(seconds, "post", GONE, id=post, text="My secret words", names={GONE: HANDLE}),
        *(event(seconds, "like", f"fan{n}", GONE, ref=post) for n in range(300)),
        event(seconds, "repost", "copier", ref=post, text="My secret words"),
        event(seconds, "reply", "critic", GONE, mentions=[GONE, "bystander"], text="Awful"),
        event(seconds, "post", "gossip", text=f"Hi\n@{HANDLE.upper()}, and {HANDLE}さん"),
        event(seconds, "post", "tool", author_of_quote={"handle": HANDLE}),
        {"kind": "delete", "ref": post.replace("post", "like")},
    ]


def assert_forgotten(site):
    stored = site.stored_bytes().lower()
    assert [each for each in (GONE, HANDLE, "secret words") if each.encode() in stored] == []
    assert b"bystander" in stored


def test_after_forget_the_account_is_in_no_file(site):
    config = site.folder.with_name("config.toml")
    config.write_text(f'[[campaign]]\nname = "c"\nwatch_accounts = "{HANDLE}"')
    site.selectors = ("--selectors", "celf,forecast", "--config", config)
    history = [*chatter(200, per_second=1)]
    history += [each for at in (200, 212, 222, 234) for each in about_them(at)]
    site.feed("-", stdin=lines(history) + b'{"kind": "wink", "actor": "%b"}\n' % GONE.encode())
    site.run_to_end(*SMALL)
    for topic in (site.events, site.seeds, site.shifts, f"{site.prefix}.rejected"):
        assert GONE.encode() in b"".join(site.values(topic))

    site.send([event(235, "forget", GONE)])
    site.run_to_end(*SMALL)
    assert_forgotten(site)
    texts = [json.loads(each).get("text") for each in site.values(site.events)]
    assert {"Awful", "Hi\n@forgotten, and forgottenさん"} <= set(texts)

    site.send([*about_them(241), *about_them(255)])
    site.run_to_end(*SMALL, "--rebuild")
    assert_forgotten(site)


def test_a_live_forget_reaches_the_log_within_the_idle_time_and_later_events_too(site):
    with stepped(site, FakeClock(10**7), grace="1h", idle="5s") as daemon:
        daemon.take([*about_them(0), event(10**7, "forget", GONE)])
        daemon.save()
        assert GONE.encode() in site.stored_bytes()
        daemon.live_for(7)
        assert_forgotten(site)
        daemon.take(about_them(1))
        daemon.live_for(31)
        assert_forgotten(site)


def test_a_crash_between_the_save_and_the_scrub_only_delays_it(site, monkeypatch):
    with stepped(site, FakeClock(30), grace="0s", idle="1s") as daemon:
        monkeypatch.setattr(
            "swaywatch.daemon.delivery.embedded.upkeep.Upkeep.tidy", lambda *_: None
        )
        daemon.take([*about_them(0), event(1, "forget", GONE)])
        daemon.live_for(3)
    monkeypatch.undo()
    assert GONE.encode() not in (site.folder / "state.db").read_bytes()
    assert GONE.encode() in (site.folder / "log.db").read_bytes()
    with stepped(site, FakeClock(30), grace="0s", idle="1s") as daemon:
        daemon.live_for(2)
    assert_forgotten(site)


@pytest.mark.parametrize("user", [*HOSTILE, "Zoë Ünal", "李小龍", "1234567890123456789", "x:y:z9"])
def test_any_id_leaves_the_log_however_its_json_is_spelt(site, user):
    spelt = [event(0, "like", "fan", user), event(0, "post", "other", mentions=[user, "kept"])]
    records = [json.dumps(each, ensure_ascii=plain).encode() for each in spelt for plain in (0, 1)]
    platform, _, rest = user.partition(":")
    if platform == "x":
        records.append(event(0, "like", "fan", rest, platform=platform))
    with stepped(site, FakeClock(30), idle="1s") as daemon:
        daemon.take([*records, event(1, "forget", user)])
        daemon.live_for(3)
    kept = list(map(json.loads, site.values(site.events)))
    assert len(kept) == len(records)
    assert {each.get("target") for each in kept} == {None}
    assert [each["mentions"] for each in kept if "mentions" in each] == [["kept"]] * 2


def test_a_name_that_is_also_a_word_costs_others_nothing(site):
    others = [
        event(0, "post", "bobby", id="bob", text="Bob for apples"),
        event(0, "like", "bob2", "bobby", ref="bob"),
    ]
    with stepped(site, FakeClock(30), idle="1s") as daemon:
        daemon.take([*others, event(0, "post", "x", text="Hi @Bob"), event(1, "forget", "bob")])
        daemon.live_for(3)
    *kept, greeting = site.values(site.events)
    assert kept == lines(others).splitlines()
    assert json.loads(greeting)["text"] == "Hi @forgotten"


@pytest.mark.parametrize("delete_first", [False, True])
def test_a_deleted_posts_text_leaves_the_log_and_its_author_stays(site, delete_first):
    said = [
        event(0, "post", "author", id="p", text="Words I regret"),
        event(1, "repost", "fan", id="r", ref="p", text="Words I regret"),
        event(2, "reply", "critic", id="c", ref="p", text="Words that stay"),
    ]
    delete = {"kind": "delete", "ref": "p"}
    with stepped(site, FakeClock(30)) as daemon:
        for events in [[delete], said] if delete_first else [said, [delete]]:
            daemon.take(events)
            daemon.save()
    assert b"regret" not in site.stored_bytes()
    kept = {each.get("id"): each for each in map(json.loads, site.values(site.events))}
    assert (kept["p"]["actor"], kept["c"]["text"]) == ("author", "Words that stay")


@settings(max_examples=settings().max_examples // 5)
@given(st.integers(0, 10**6))
def test_saves_scrubs_and_crashes_at_any_points_change_no_message(tmp_path_factory, seed):
    rng, site = random.Random(seed), Site("p", tmp_path_factory.mktemp("site"))
    events = [*random_events(seed), *[event(10**4, "post", "clock")] * 3]
    cuts = sorted(rng.choices(range(len(events)), k=4))
    for start, end in zip([0, *cuts], [*cuts, len(events)], strict=True):
        with stepped(site, FakeClock(10**4), grace="0s", idle="1h") as daemon:
            daemon.take(events[start:end])
            if rng.random() < 0.7 or end == len(events):
                daemon.save()

    forgotten = {each["actor"] for each in events if each["kind"] == "forget"}
    unbroken = messages_of(columns(events), window="30s", hop="10s").sets
    expected = [each.without(forgotten).model_dump_json().encode() for each in unbroken]
    assert site.published() == whole(expected)
    assert not [
        user for user in forgotten if len(user) > 9 and user.encode() in site.stored_bytes()
    ]


@pytest.mark.parametrize("is_lost", [False, True], ids=["older", "lost"])
def test_an_older_or_lost_store_does_not_undo_a_forget(site, is_lost):
    store = site.folder / "state.db"
    site.send([*about_them(0), *about_them(12)])
    site.run_to_end(*SMALL)
    backup = store.read_bytes()
    site.send([event(13, "forget", GONE)])
    site.run_to_end(*SMALL)
    store.unlink()
    if not is_lost:
        store.write_bytes(backup)
    site.send([*about_them(25), *about_them(35)])
    assert ("different moments" in site.run_to_end(*SMALL).stderr) != is_lost
    assert_forgotten(site)


def test_an_older_log_is_read_whole_even_once_it_has_grown_past_the_store(site):
    events, log = chatter(100), site.folder / "log.db"
    site.send(events[:500])
    site.run_to_end(*SMALL)
    backup = log.read_bytes()
    site.send([{**each, "id": None, "actor": "lost"} for each in events[500:1000]])
    site.run_to_end(*SMALL)
    log.write_bytes(backup)
    site.send(events[500:])
    assert "Read 2,000 records" in site.run_to_end(*SMALL).stderr
    assert whole(site.published()) == whole(replayed(events, *SMALL))


def test_a_lost_store_does_not_bring_back_what_start_now_skipped(site):
    site.send(chatter(20))
    site.run_to_end(*SMALL, "--start", "now")
    site.send(chatter(30)[400:])
    (site.folder / "state.db").unlink()
    assert "Read 200 records" in site.run_to_end(*SMALL).stderr


def test_later_rejected_records_of_a_forgotten_account_go_and_the_rest_are_bounded(site):
    site.send([*about_them(0), event(1, "forget", GONE)])
    site.run_to_end(*SMALL)
    bad = [*[{"kind": "wink"}] * 9, event(0, "post", GONE, text="secret words") | {"time": "soon"}]
    site.feed("-", stdin=lines([*bad, event(2, "post", "bystander")]))
    site.run_to_end(
        *SMALL, "--prefix", "other", "--topics", site.events, "--rebuild", "--history", 4
    )
    assert_forgotten(site)
    assert len(site.rejected()) == 3


def test_a_handle_goes_without_its_host_but_takes_no_link_or_post_id_with_it(site):
    others = [
        event(0, "post", "b", id="at://b/app.bsky.feed.post/1", text="See https://app.example/x"),
        event(0, "post", "c", text="Hi @app@other.example"),
    ]
    theirs = event(0, "post", "d", text="Hi @app", names={"7": "app@host.example"})
    with stepped(site, FakeClock(30), idle="1s") as daemon:
        daemon.take([*others, theirs, event(1, "forget", "7")])
        daemon.live_for(3)
    *kept, greeting = site.values(site.events)
    assert kept == lines(others).splitlines()
    assert json.loads(greeting)["text"] == "Hi @forgotten"
