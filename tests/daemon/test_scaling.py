"""`enrich`, campaigns over several daemons, and selectors on Dask, each against one process."""

import json
import subprocess
import sys
from contextlib import ExitStack

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition
from distributed import Client

from tests.support.command import COMMAND, swaywatch
from tests.support.events import event, lines
from tests.support.kafka import free_ports, wait_until
from tests.support.programs import running
from tests.support.site import BRISK, SMALL, chatter, completed, replayed, whole

TEXTS = ("I love this tea", "This coffee is awful", "Tea is worse than coffee", None)
EVENTS = [
    {**each, "sentiment": None, "text": TEXTS[number % 4]}
    for number, each in enumerate(chatter(120))
]


@pytest.fixture
def site(kafka_site):
    return kafka_site


def config(folder, *terms):
    path = folder / f"{'-'.join(terms)}.toml"
    path.write_text("".join(f'[[campaign]]\nname = "{t}"\nterms = "{t}"\n' for t in terms))
    return "--config", path


def members(site):
    group = f"{site.prefix}.enrich"
    described = site.cluster.admin.describe_consumer_groups([group])[group]
    found = [] if described.exception(30) else described.result().members
    return sum(bool(each.assignment and each.assignment.topic_partitions) for each in found)


def test_members_come_and_die_and_the_sets_are_those_of_one_process(site, tmp_path):
    tea = config(tmp_path, "tea")
    expected = completed(replayed(EVENTS, *SMALL, *tea))
    site.cluster.create(site.events, 6)
    command = COMMAND, "enrich", *site.log, *config(tmp_path, "coffee", "tea")
    with ExitStack() as stack:
        group = [stack.enter_context(running(*command)) for _ in range(3)]
        daemon = stack.enter_context(
            site.daemon(*SMALL, "--grace", "1s", "--idle", "3s", *tea, "--enriched")
        )
        wait_until(lambda: members(site) == 3, "all three have partitions")
        site.cluster.spread(site.events, [*EVENTS[:800], b"junk", None])
        site.published(3)
        group[0].kill()  # Its partitions now stand still, for far longer than --idle.
        site.cluster.spread(site.events, EVENTS[800:1600])
        group.append(stack.enter_context(running(*command)))
        site.cluster.spread(site.events, EVENTS[1600:2200])
        wait_until(lambda: daemon.metric("swaywatch_events_total") == 2202, "all is read")
        site.cluster.grow(site.events, 7)
        site.cluster.send(site.events, EVENTS[2200:], partition=6)
        assert site.published(len(expected)) == expected
        counts = {s.labels["outcome"]: s.value for s in daemon.samples("swaywatch_events_total")}
        assert counts == {"accepted": 2400, "late": 0, "duplicate": 0, "skipped": 1, "rejected": 1}
        group[1].terminate()
        assert group[1].wait(30) == 0
    [(record, place)] = site.rejected()
    assert (record, place["topic"]) == (b"junk", site.events)


def test_records_enriched_twice_count_once_and_a_daemon_may_switch_modes(site, tmp_path):
    def enrich_from(offset, *options):
        if offset is not None:
            start = ConsumerGroupTopicPartitions(group, [TopicPartition(site.events, 0, offset)])
            site.cluster.admin.alter_consumer_group_offsets([start])[group].result(30)
        swaywatch("enrich", "--until-end", *site.log, *options)

    group = f"{site.prefix}.enrich"
    # Each swells a hundredfold, so that together they do not fit one enriched record.
    swollen = event(0, "post", "a", platform="p" * 500, mentions=[f"{n}" for n in range(1000)])
    events = [*[swollen] * 20, *EVENTS]
    site.cluster.create(site.events, 1)
    site.cluster.send(site.events, events[:700])
    site.run_to_end(*SMALL)
    site.cluster.send(site.events, events[700:1500])
    enrich_from(None)
    site.cluster.send(site.events, events[1500:])
    enrich_from(1000)
    assert "Read 1,720 records: 1,720 accepted" in site.run_to_end(*SMALL, "--enriched").stderr
    assert whole(site.published()) == whole(replayed(events, *SMALL))
    refusal = site.run_to_end(*SMALL, "--enriched", *config(tmp_path, "tea"), status=1).stderr
    assert "did not have the present terms of the campaign tea" in refusal

    site.cluster.send(site.events, EVENTS[-5:])
    enrich_from(None)
    enriched = f"{site.prefix}.enriched"
    site.cluster.truncate(enriched, len(site.cluster.read(enriched)))
    assert "no longer holds offsets" in site.run_to_end(*SMALL, "--enriched", status=1).stderr


def test_two_daemons_share_the_campaigns_of_one_config(site, tmp_path):
    both = config(tmp_path, "tea", "coffee")
    expected = completed(replayed(EVENTS, *SMALL, *both))
    site.cluster.create(site.events, 2)
    with (
        site.daemon(*BRISK, *both, "--only", "tea") as tea,
        site.daemon(*BRISK, *both, "--only", "coffee", "--state", tmp_path / "other") as coffee,
    ):
        site.cluster.spread(site.events, [b"junk", *EVENTS])
        assert sorted(site.published(len(expected))) == sorted(expected)
        assert {each["campaign"] for each in json.loads(coffee.get("/api/seeds")[1])} == {"coffee"}
        assert (tea.stop(), coffee.stop()) == (0, 0)
    assert len(site.rejected()) == 1


def test_on_dask_with_a_worker_killed_at_work_the_sets_are_those_of_the_local_pool(tmp_path):
    path, [port] = tmp_path / "events.jsonl", free_ports(1)
    path.write_bytes(lines(chatter(120)))
    replay = "replay", path, *SMALL, "--json", "--selectors", "rbneim,ls-clique"
    address, dask = f"tcp://127.0.0.1:{port}", (sys.executable, "-m", "dask")
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:
        scheduler = stack.enter_context(running(*dask, "scheduler", "--port", port, *local))
        command = *dask, "worker", address, "--no-nanny", *local, "--local-directory", tmp_path
        workers = {name: stack.enter_context(running(*command, "--name", name)) for name in "ab"}
        client = stack.enter_context(Client(address, timeout=60))
        client.wait_for_workers(2, 60)
        names = {at: each["name"] for at, each in client.scheduler_info()["workers"].items()}
        run = stack.enter_context(
            running(COMMAND, *replay, "--dask", address, stdout=subprocess.PIPE, bufsize=0)
        )
        first = run.stdout.read(1)
        busy = wait_until(lambda: [at for at, on in client.processing().items() if on], "one works")
        workers[names[busy[0]]].kill()
        assert first + run.communicate(timeout=300)[0] == swaywatch(*replay).stdout
        assert run.returncode == 0

        orphan = stack.enter_context(
            running(
                COMMAND, *replay, "--dask", address, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            )
        )
        orphan.stdout.read(1)
        client.close()
        scheduler.kill()
        assert b"the Dask scheduler at" in orphan.communicate(timeout=120)[1].splitlines()[-1]
        assert orphan.returncode == 1
