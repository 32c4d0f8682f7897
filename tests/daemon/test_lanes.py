"""A slow selector's lane and its worker, without a broker."""

import os
import signal
import time
from concurrent.futures import Executor, Future
from multiprocessing.connection import Connection

import pytest

from swaywatch.consumers.base.errors import SwaywatchError
from swaywatch.daemon.engine.lanes import Job, Lane
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.engine.workers import Worker, WorkerDiedError
from swaywatch.selection.choices import Scenario, SelectorName
from swaywatch.selection.inputs.selector_input import SelectorInput
from swaywatch.selection.options import SelectionOptions
from tests.support.events import end_s, event, snapshots


class Bench(Executor):
    """A lane whose worker does each job only when told to."""

    def __init__(self, may_skip=True):
        self.status, self.jobs = Status(), []
        self.lane = Lane(SelectorName.RBNEIM, SelectionOptions(), self, self.status, may_skip)
        self.windows = snapshots([event(10 * n, "like", f"fan{n}", "star") for n in range(4)])

    def submit(self, fn, /, *args):
        self.jobs.append((Future(), fn, args))
        return self.jobs[-1][0]

    def offer(self, number):
        window = self.windows[number]
        selector_input = SelectorInput.of(window, [Scenario.ANY])
        self.lane.offer(Job(window, selector_input))

    def finish(self):
        future, work, arguments = self.jobs[-1]
        future.set_result(work(*arguments))
        return self.lane.collect(0)

    def crash(self):
        self.jobs[-1][0].set_exception(WorkerDiedError("its worker is gone"))
        return self.lane.collect(0)

    def skips(self):
        return self.status.skips.labels("rbneim").collect()[0].samples[0].value


def test_an_overrun_skips_to_the_newest_window_and_counts_the_rest():
    bench = Bench()
    for number in range(4):
        bench.offer(number)
    assert bench.lane.collect(0) is None
    assert [end_s(bench.finish().snapshot) for _ in range(2)] == [10, 40]
    assert (bench.skips(), bench.lane.busy) == (2, False)


def test_a_crash_keeps_the_model_and_the_window_is_tried_once_more():
    bench = Bench()
    bench.offer(0)
    model = bench.finish().outcome.model
    bench.offer(1)
    assert bench.crash() is None
    assert bench.jobs[-1][2][-1] is model
    assert (end_s(bench.finish().snapshot), bench.skips()) == (20, 0)
    bench.offer(2)
    assert (bench.crash(), bench.crash(), bench.skips(), bench.lane.busy) == (None, None, 1, False)


def test_on_finite_input_a_second_crash_stops_the_run():
    bench = Bench(may_skip=False)
    bench.offer(0)
    bench.crash()
    with pytest.raises(SwaywatchError, match=r"rbneim failed on the window .*: its worker is gone"):
        bench.crash()


@pytest.mark.parametrize(("user", "skips"), [("star", 1), ("fan0", 0)])
def test_a_set_that_names_someone_forgotten_meanwhile_is_held_back(user, skips):
    bench = Bench()
    bench.offer(0)
    bench.lane.forget({user})
    assert (bench.finish() is None, bench.skips()) == (bool(skips), skips)


def die_in_the_middle_of_the_answer():
    def send_half(pipe, _):
        os.write(pipe.fileno(), (1000).to_bytes(4, "big") + b"half")
        os.kill(os.getpid(), signal.SIGKILL)

    Connection._send_bytes = send_half


def test_a_worker_is_replaced_however_it_dies_and_ends_when_told():
    with Worker() as worker:
        first = worker.submit(os.getpid).result(60)
        with pytest.raises(ZeroDivisionError):
            worker.submit(divmod, 1, 0).result(60)
        os.kill(first, signal.SIGINT)
        assert worker.submit(os.getpid).result(60) == first
        with pytest.raises(WorkerDiedError, match="ended by signal 9"):
            worker.submit(die_in_the_middle_of_the_answer).result(60)
        second = worker.submit(os.getpid).result(60)
        assert second not in (first, os.getpid())
        endless = worker.submit(time.sleep, 10**6)
    assert endless.done()
