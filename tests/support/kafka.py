"""A real Apache Kafka, and an independent client for it. Tests and benchmarks share these."""

import fcntl
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from tests.support.data import ROOT
from tests.support.listeners import LISTENERS, Listeners


def free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def why_no_broker():
    missing = [tool for tool in ("java", "mvn") if not shutil.which(tool)]
    return f"a Kafka broker needs {' and '.join(missing)}" if missing else None


@contextmanager
def running_broker():
    """Start a broker the way `make broker` does, with secure listeners beside the plain one."""
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(Path(folder))
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()


class Cluster:
    def __init__(self, folder):
        port, controller_port, *others = free_ports(2 + len(LISTENERS))
        self.bootstrap = f"127.0.0.1:{port}"
        self.secure = Listeners(folder, port, controller_port, others)
        self._command = [ROOT / "tests/broker/start", str(port), str(controller_port), folder]
        self._config = {"bootstrap.servers": self.bootstrap, "log_level": 0}

    def start(self):
        with Path(__file__).open() as turn:  # One at a time, since the first fetches Kafka.
            fcntl.flock(turn, fcntl.LOCK_EX)
            self._launcher = subprocess.Popen(self._command, stdout=subprocess.PIPE, text=True)
            if not any("listening" in line for line in self._launcher.stdout):
                raise RuntimeError("the broker did not start")
        self.admin = AdminClient(self._config)

    def stop(self):
        self._launcher.terminate()
        self._launcher.communicate()

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """Suspend the broker, which is the launcher's only child."""
        pid = int(subprocess.check_output(["pgrep", "-P", str(self._launcher.pid)]))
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

    def grow(self, topic, partitions):
        self.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result(30)
        wait_until(lambda: self.partitions(topic) == partitions, f"{topic} has grown")

    def truncate(self, topic, offset):
        """Drop the first partition's oldest records, as retention does."""
        [future] = self.admin.delete_records([TopicPartition(topic, 0, offset)]).values()
        future.result(30)

    def partitions(self, topic):
        found = self.admin.list_topics(timeout=30).topics.get(topic)
        return len(found.partitions) if found else 0

    def send(self, topic, records, partition=-1, **options):
        """Send bytes or dicts, and wait until the broker has them."""
        producer, failures = self.producer(**options), []
        partitions = cycle([partition] if isinstance(partition, int) else partition)
        for count, record in enumerate(records, start=1):
            value = json.dumps(record).encode() if isinstance(record, dict) else record
            producer.produce(
                topic,
                value,
                partition=next(partitions),
                on_delivery=lambda e, _: e and failures.append(e),
            )
            if count % 20_000 == 0:
                producer.flush(60)
        if producer.flush(60) or failures:
            raise RuntimeError(f"sending to {topic} failed: {failures[:1]}")

    def spread(self, topic, records):
        """Deal the records out to the partitions."""
        self.send(topic, records, range(self.partitions(topic)))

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
