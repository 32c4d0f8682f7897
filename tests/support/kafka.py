"""A real Apache Kafka, and an independent client for it. Tests and benchmarks share these."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from tests.support.data import ROOT


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def why_no_broker():
    missing = [tool for tool in ("java", "mvn") if not shutil.which(tool)]
    return f"a Kafka broker needs {' and '.join(missing)}" if missing else None


@contextmanager
def running_broker():
    """Start a broker the way `make broker` does."""
    port = free_port()
    command = [ROOT / "tests" / "broker" / "start", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not any("listening" in line for line in process.stdout):
                raise RuntimeError("the broker did not start")
            yield Cluster(f"127.0.0.1:{port}", process.pid)
        finally:
            process.terminate()


class Cluster:
    def __init__(self, bootstrap, launcher_pid):
        self.bootstrap = bootstrap
        self._launcher_pid = launcher_pid
        self._config = {"bootstrap.servers": bootstrap, "log_level": 0}
        self.admin = AdminClient(self._config)

    @contextmanager
    def frozen(self):
        """Suspend the broker, which is the launcher's only child."""
        pid = int(subprocess.check_output(["pgrep", "-P", str(self._launcher_pid)]))
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def producer(self, **options):
        return Producer({**self._config, "enable.idempotence": True, **options})

    def create(self, topic, partitions):
        self.admin.create_topics([NewTopic(topic, partitions)])[topic].result(30)
        wait_until(lambda: self.partitions(topic) == partitions, f"{topic} exists")

    def partitions(self, topic):
        found = self.admin.list_topics(timeout=30).topics.get(topic)
        return len(found.partitions) if found else 0

    def send(self, topic, records, partition=-1):
        """Send bytes or dicts, and wait until the broker has them."""
        producer, failures = self.producer(), []
        for count, record in enumerate(records, start=1):
            value = json.dumps(record).encode() if isinstance(record, dict) else record
            producer.produce(
                topic, value, partition=partition, on_delivery=lambda e, _: e and failures.append(e)
            )
            if count % 20_000 == 0:
                producer.flush(60)
        if producer.flush(60) or failures:
            raise RuntimeError(f"sending to {topic} failed: {failures[:1]}")

    @contextmanager
    def consumer(self, topic, **options):
        settings = {"group.id": "test", "enable.auto.commit": False, "fetch.wait.max.ms": 20}
        consumer = Consumer({**self._config, **settings, **options})
        numbers = range(self.partitions(topic))
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in numbers])
        try:
            yield consumer
        finally:
            consumer.close()

    def read(self, topic):
        """Return every committed message that the topic holds now."""
        messages, ended, partitions = [], set(), self.partitions(topic)
        with self.consumer(topic, **{"enable.partition.eof": True}) as consumer:
            while len(ended) < partitions:
                message = consumer.poll(30)
                if message is None:
                    raise TimeoutError(f"no end of {topic} in sight")
                if not message.error():
                    messages.append(message)
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    ended.add(message.partition())
        return messages

    def values(self, topic):
        return [message.value() for message in self.read(topic)]


def wait_until(condition, what, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while not (outcome := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.1)
    return outcome
