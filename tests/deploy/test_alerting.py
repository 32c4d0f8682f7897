"""From the log through the daemon, a real Prometheus and a real Alertmanager, to a webhook."""

import json
import re
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlencode

import yaml

from swaywatch.consumers.log.embedded.log import EmbeddedLog
from swaywatch.daemon.delivery.feeder import Feeder
from swaywatch.daemon.delivery.topics import Topics
from tests.support.command import fetch
from tests.support.data import ROOT
from tests.support.events import passing
from tests.support.kafka import free_ports, wait_until
from tests.support.programs import require, running

DEPLOY = ROOT / "deploy"
OPTIONS = ("--window", "9s", "--hop", "3s", "--grace", "0s", "--idle", "1s")
HANDLE = 'Loud "Critic" {{ 1 }}\\\n<b>'
VARIABLES = {
    "campaign": "default",
    "selector": "celf",
    "scenario": "any",
    "instance": ".+",
    "__rate_interval": "5s",
}


def talk(second, critic=None):
    events = [
        {
            "time": second,
            "kind": "like",
            "actor": f"fan{second}-{star}-{n}",
            "target": f"star{star}",
        }
        for star in range(5)
        for n in range(10 - star)
    ]
    if critic:
        post = {"time": second, "kind": "post", "actor": critic, "sentiment": -0.9}
        likes = [{**events[0], "actor": f"mob{second}-{n}", "target": critic} for n in range(60)]
        events += [{**post, "names": {critic: HANDLE}}, *likes]
    return events


@contextmanager
def webhook():
    alerts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            alerts.extend(
                json.loads(self.rfile.read(int(self.headers["Content-Length"])))["alerts"]
            )
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", alerts
        server.shutdown()


@contextmanager
def monitoring(folder, target, hook):
    """Run both with the shipped files, in which only addresses and intervals are changed."""
    prometheus, alertmanager = require("prometheus", "prometheus-alertmanager")
    own, manager = (f"127.0.0.1:{port}" for port in free_ports(2))
    config = (DEPLOY / "prometheus" / "prometheus.yml").read_text().replace("15s", "500ms")
    config = config.replace("alertmanager:9093", manager).replace("swaywatch:9464", target)
    (folder / "p.yml").write_text(config.replace("alerts.yml", f"{DEPLOY}/prometheus/alerts.yml"))
    routes = yaml.safe_load((DEPLOY / "alertmanager.yml").read_text())
    routes["route"]["routes"][0]["group_wait"] = "1s"
    routes["receivers"][1]["webhook_configs"] = [{"url": hook}]
    (folder / "a.yml").write_text(yaml.dump(routes))
    with (
        running(
            *(alertmanager, "--config.file=a.yml", "--storage.path=a"),
            *(f"--web.listen-address={manager}", "--cluster.listen-address="),
            cwd=folder,
        ),
        running(
            *(prometheus, "--config.file=p.yml", "--storage.tsdb.path=p"),
            f"--web.listen-address={own}",
            cwd=folder,
        ),
    ):
        yield f"http://{own}"


def series(prometheus, query, began):
    asked = urlencode({"query": query, "start": began, "end": time.time(), "step": 0.5})
    try:
        status, body = fetch(f"{prometheus}/api/v1/query_range?{asked}")
    except OSError:
        return []
    assert status in (200, 503), body
    return json.loads(body)["data"]["result"] if status == 200 else []


def dashboard_queries():
    for path in (DEPLOY / "grafana" / "dashboards").iterdir():
        dashboard = json.loads(path.read_text())
        for variable in dashboard["templating"]["list"]:
            metric, label = re.fullmatch(
                r"label_values\((\w+), (\w+)\)", variable["query"]
            ).groups()
            yield f'{metric}{{{label}!=""}}'
        for target in (target for panel in dashboard["panels"] for target in panel["targets"]):
            yield re.sub(r"\$(\w+)", lambda found: VARIABLES[found[1]], target["expr"])


def test_a_live_shift_reaches_the_webhook_and_one_in_a_backlog_only_the_topic(site, tmp_path):
    began = int(time.time())
    past = [e for s in range(-400, 0) for e in talk(began + s, "old" if -350 < s < -340 else None)]
    site.send(past)
    with (
        site.daemon(*OPTIONS) as daemon,
        closing(EmbeddedLog(site.folder)) as log,
        webhook() as (hook, alerts),
        monitoring(tmp_path, daemon.url.removeprefix("http://"), hook) as prometheus,
    ):
        clock, feeder = [began], Feeder(log, Topics(site.prefix))

        def keep_talking(until, critic=None):
            def step():
                for second in range(clock[0], now := int(time.time())):
                    feeder.send(passing(talk(second, critic)))
                clock[0] = now
                return until()

            wait_until(step, "the alert is through")

        keep_talking(lambda: series(prometheus, "swaywatch_backtest_ratio", began))
        assert daemon.metric("swaywatch_shifts_total", type="entered") == 2
        assert not series(prometheus, "swaywatch_shift_active", began)
        keep_talking(lambda: any(a["labels"]["severity"] == "critical" for a in alerts), "u77")

        assert {alert["labels"]["user"] for alert in alerts} == {"u77"}
        summaries = [alert["annotations"]["summary"] for alert in alerts]
        assert f"{HANDLE} is a rising detractor in default" in summaries
        queries = list(dashboard_queries())
        assert [query for query in queries if not series(prometheus, query, began)] == []
        assert len(queries) > 20
        metrics = daemon.get("/metrics")[1].encode()
        subprocess.run(["promtool", "check", "metrics"], input=metrics, check=True)
        keep_talking(lambda: not daemon.samples("swaywatch_shift_active", type="entered"), "u77")

    shifts = [json.loads(each) for each in site.values(site.shifts)]
    entered = [(each["user"], each["scenario"]) for each in shifts if each["type"] == "entered"]
    assert entered == [("old", "any"), ("old", "negative"), ("u77", "any"), ("u77", "negative")]
    assert b"is now detractor #1" in site.tail()
