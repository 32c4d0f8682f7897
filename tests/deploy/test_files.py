"""What can be checked of deploy/ without running it."""

import json
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

from swaywatch.daemon.config.loading import OPTIONS, load_settings
from swaywatch.daemon.results.schemas import schemas
from tests.support.command import swaywatch
from tests.support.data import ROOT
from tests.support.events import read
from tests.support.programs import require

DEPLOY = ROOT / "deploy"


def schema(name):
    return json.loads((DEPLOY / "schemas" / f"{name}.schema.json").read_text())


def test_promtool_and_amtool_pass_the_configs_and_the_rule_tests():
    promtool, amtool = require("promtool", "amtool")
    for command in (
        (promtool, "check", "config", DEPLOY / "prometheus" / "prometheus.yml"),
        (promtool, "test", "rules", Path(__file__).with_name("alerts_test.yml")),
        (amtool, "check-config", DEPLOY / "alertmanager.yml"),
    ):
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_has_its_runbook_entry():
    groups = yaml.safe_load((DEPLOY / "prometheus" / "alerts.yml").read_text())["groups"]
    links = {r["alert"]: r["annotations"]["runbook"] for group in groups for r in group["rules"]}
    entries = re.findall(r"^## (\w+)$", (ROOT / "docs" / "runbook.md").read_text(), re.MULTILINE)
    assert links == {name: f"docs/runbook.md#{name.lower()}" for name in entries}


def test_compose_mounts_what_exists_and_listens_on_loopback():
    compose = yaml.safe_load((DEPLOY / "compose.yml").read_text())
    for service in compose["services"].values():
        assert all(port.startswith("127.0.0.1:") for port in service["ports"])
        for source in (volume.partition(":")[0] for volume in service["volumes"]):
            assert source in compose["volumes"] or (DEPLOY / source).exists()


def test_the_example_config_loads_also_with_its_comments_taken_off(tmp_path):
    text = (DEPLOY / "swaywatch.toml").read_text()
    (tmp_path / "all.toml").write_text(re.sub(r"^# (?=\w+ =|\[\[)", "", text, flags=re.MULTILINE))
    for path, campaigns in ((DEPLOY / "swaywatch.toml", 1), (tmp_path / "all.toml", 2)):
        assert len(load_settings(dict.fromkeys(OPTIONS), str(path)).campaign) == campaigns


def test_the_schemas_are_current_and_fit_real_messages():
    assert {path.name: path.read_text() for path in (DEPLOY / "schemas").iterdir()} == schemas()
    lines = swaywatch("demo", "--json", "--selectors", "celf").stdout.splitlines()
    names = set()
    for message in map(json.loads, lines[-8:]):
        names.add(name := re.split("[./]", message["schema"])[1])
        jsonschema.validate(message, schema(name))
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({**message, "window": None}, schema(name))
    assert names == {"seeds", "shift"}


@pytest.mark.parametrize(
    ("record", "fits"),
    [
        ({"time": "2026-07-10T09:25:33Z", "kind": "like", "actor": 7, "names": {"7": "n"}}, True),
        ({"time": 1.7e9, "kind": "post", "actor": "a", "sentiment": -1, "more": 1}, True),
        ({"kind": "delete", "ref": "p"}, True),
        ({"kind": "like", "actor": "a"}, False),
        ({"time": 1.7e9, "kind": "wink", "actor": "a"}, False),
    ],
)
def test_the_event_schema_agrees_with_the_reader(record, fits):
    assert jsonschema.Draft202012Validator(schema("event")).is_valid(record) == fits
    assert bool(read([record]).rejections) != fits


def test_the_event_schema_flags_a_sentiment_that_the_reader_would_ignore():
    record = {"time": 1.7e9, "kind": "post", "actor": "a", "sentiment": 2}
    assert not jsonschema.Draft202012Validator(schema("event")).is_valid(record)
    assert len(read([record]).events) == 1
