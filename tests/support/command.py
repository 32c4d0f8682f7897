"""The installed command, run as a user runs it."""

import os
import re
import resource
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

from tests.support.kafka import wait_until

COMMAND = Path(sys.executable).with_name("swaywatch")
_ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith("SWAYWATCH_")}
# No test may find, or touch, the state of whoever runs it.
_STATE_HOME = tempfile.TemporaryDirectory()
_ENVIRONMENT["XDG_STATE_HOME"] = _STATE_HOME.name


def swaywatch(*arguments, stdin=b"", status=0, limits=(), **variables):
    """Run to the end, and check the exit status. `stdout` stays bytes; `stderr` is text."""
    command = [COMMAND, *map(str, arguments)]

    def limit():
        for kind, most in dict(limits).items():
            resource.setrlimit(kind, (most, most))

    done = subprocess.run(
        command,
        input=stdin,
        preexec_fn=limit if limits else None,
        capture_output=True,
        env=_ENVIRONMENT | variables,
        timeout=600,
    )
    done.stderr = done.stderr.decode()
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


@contextmanager
def serving(*arguments):
    """Start a command that listens, and wait until it is ready."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        command = [COMMAND, *map(str, arguments), "--listen", "127.0.0.1:0"]
        with log.open("wb") as file:
            variables = _ENVIRONMENT | {"XDG_STATE_HOME": folder}
            process = subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=file, env=variables
            )
        try:
            yield Server(process, log)
        finally:
            process.kill()
            process.wait()


def fetch(url):
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=30) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


class Server:
    def __init__(self, process, log):
        self.process = process
        self._log = log
        self.url = self.wait_for_log(r"http://[\d.:]+")[0]
        wait_until(lambda: self.get("/readyz")[0] == 200, "it is ready")

    def log(self):
        return self._log.read_text()

    def wait_for_log(self, pattern):
        def logged():
            running = self.process.poll() is None
            match = re.search(pattern, self.log())
            assert match or running, self.log()
            return match

        return wait_until(logged, f"the log shows {pattern}")

    def get(self, path):
        return fetch(self.url + path)

    def samples(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        return [
            sample
            for family in families
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]

    def metric(self, name, **labels):
        """Sum the matching series."""
        return sum(sample.value for sample in self.samples(name, **labels))

    def workers(self):
        found = subprocess.run(
            ["pgrep", "-P", str(self.process.pid), "-f", "spawn_main"], capture_output=True
        )
        return list(map(int, found.stdout.split()))

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)
