"""A state folder goes on from the released version, and from its embedded log to Kafka."""

import io
import json
import os
import subprocess
import sys
import tarfile

import pytest

from tests.support.command import swaywatch
from tests.support.data import ROOT
from tests.support.events import event, lines
from tests.support.site import (
    SMALL,
    Site,
    chatter,
    eventful,
    replayed,
    sets_among,
    shifts_among,
    whole,
)

RELEASE = "6b96f28"


@pytest.fixture
def released(tmp_path):
    """Runs the released version's own code, which the project's history holds."""
    folders = "consumers", "state", "selection", "daemon"
    archive = subprocess.run(["git", "archive", RELEASE, *folders], cwd=ROOT, capture_output=True)
    if archive.returncode:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs commit {RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(tmp_path / "released" / "swaywatch", filter="data")
    (tmp_path / "released" / "swaywatch" / "__init__.py").touch()

    def run(*arguments):
        # It had a module that today's version has not.
        script = "import swaywatch.daemon.keeper; from swaywatch.daemon.cli import main; main()"
        command = [sys.executable, "-c", script, *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path / "released", capture_output=True)
        assert done.returncode == 0, done.stderr

    return run


def window_ends(site):
    rows = swaywatch("export", *site.state).stdout.decode().splitlines()
    column = rows[0].split(",").index("window_end")
    return sorted({row.split(",")[column] for row in rows[1:]})


def test_a_store_and_topics_of_the_release_carry_on(kafka_site, released):
    site, events = kafka_site, eventful(500)
    events[100] = {**events[100], "kind": "forget", "actor": "u2"}
    site.feed("-", stdin=lines(events[:550]) + b"junk\n")
    released(*site.command("--until-end", *SMALL))
    before = site.published(), site.values(site.shifts), window_ends(site)
    assert all(before)

    site.feed("-", stdin=lines(events[550:]))
    log = site.run_to_end(*SMALL).stderr
    assert "Going on from the state" in log
    assert "Read 450 records" in log
    sets = list(map(json.loads, whole(site.published())))
    unbroken = list(map(json.loads, whole(replayed(events, *SMALL))))
    assert [each["id"] for each in sets] == [each["id"] for each in unbroken]
    assert [each["graph"]["links"] for each in sets] == [
        each["graph"]["links"] for each in unbroken
    ]
    assert site.published()[: len(before[0])] == before[0]
    ids = [json.loads(each)["id"] for each in site.values(site.shifts)]
    assert len(set(ids)) == len(ids) > len(before[1])
    assert set(before[2]) < set(window_ends(site))
    assert not any(b'"u2"' in each for each in site.published()[len(before[0]) :])


def test_move_takes_history_state_and_unread_input_to_kafka(kafka_site, tmp_path):
    events, embedded = eventful(600), Site(kafka_site.prefix, tmp_path)
    embedded.feed("-", stdin=lines(events[:550]) + b"junk\n")
    embedded.run_to_end(*SMALL)
    embedded.send(events[550:700])
    refusal = kafka_site.run_to_end(*SMALL, status=2).stderr
    assert "holds an embedded log" in refusal
    assert "`swaywatch move`" in refusal

    swaywatch("move", *kafka_site.log, *kafka_site.state)
    assert not (embedded.folder / "log.db").exists()
    assert kafka_site.cluster.partitions(kafka_site.events) == 6
    kafka_site.feed("-", stdin=lines(events[700:]))
    assert "Read 650 records" in kafka_site.run_to_end(*SMALL).stderr
    unbroken = swaywatch("replay", "-", "--json", *SMALL, stdin=lines(events)).stdout
    assert whole(kafka_site.published()) == whole(sets_among(unbroken))
    assert kafka_site.values(kafka_site.shifts) == shifts_among(unbroken)
    assert [value for value, _ in kafka_site.rejected()] == [b"junk"]
    assert len(window_ends(kafka_site)) == 60

    before = embedded.stored_bytes()
    for command in (embedded.command(), ("feed", "-", *embedded.log), ("tail", *embedded.log)):
        [sentence] = swaywatch(*command, status=2).stderr.splitlines()
        assert "belongs to a run on Kafka: name its broker with --bootstrap" in sentence
    assert embedded.stored_bytes() == before


def test_move_refuses_topics_in_use_and_a_running_daemon(kafka_site, tmp_path):
    embedded, move = Site(kafka_site.prefix, tmp_path), ("move", *kafka_site.log, *kafka_site.state)
    embedded.send(chatter(5))
    with embedded.daemon(*SMALL) as daemon:
        assert "Another daemon is using" in swaywatch(*move, status=1).stderr
        assert daemon.stop() == 0
    kafka_site.send([event(0, "post", "early")])
    before = embedded.stored_bytes()
    assert "so nothing was moved" in swaywatch(*move, status=2).stderr
    assert embedded.stored_bytes() == before
