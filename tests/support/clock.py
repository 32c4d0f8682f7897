"""Time that passes only when a test says so, and a whole daemon that lives by it."""

from contextlib import ExitStack, closing, contextmanager

from swaywatch.consumers.base.times import SECOND
from swaywatch.consumers.log.embedded.log import EmbeddedLog
from swaywatch.daemon.config.options import RunOptions
from swaywatch.daemon.delivery.feeder import Feeder
from swaywatch.daemon.delivery.inputs import Input, record_parser
from swaywatch.daemon.delivery.pipeline import Pipeline
from swaywatch.daemon.delivery.topics import Topics
from swaywatch.state.store.store import opened
from tests.support.events import SCORER, T0, passing


class FakeClock:
    def __init__(self, seconds=0):
        """It starts so many seconds after the time from which `event` counts."""
        self.seconds = seconds

    def now(self):
        return round((T0 + self.seconds) * SECOND)

    def monotonic_s(self):
        return self.seconds

    def sleep(self, seconds):
        self.seconds += seconds


@contextmanager
def stepped(site, clock, **options):
    """Start a daemon in this process, on the site's embedded log. Leaving it is like a crash."""
    options = RunOptions(**{"prefix": site.prefix, "window": "30s", "hop": "10s"} | options)
    with ExitStack() as stack:
        log = stack.enter_context(closing(EmbeddedLog(site.folder, clock=clock)))
        topics = {site.events: log.ensure_topic(site.events)}
        store = stack.enter_context(opened(site.folder, writing=True))
        pipeline = Pipeline(
            options, log, record_parser(None, options.campaign, SCORER), clock=clock
        )
        stack.callback(pipeline.close)
        pipeline.ensure_outputs()
        pipeline.start(store, Input.of(log, topics), from_now=options.start == "now")
        pipeline.status.started = True
        pipeline.engine.begin()
        yield Stepped(pipeline, log, Feeder(log, Topics(site.prefix), clock=clock), clock)


class Stepped:
    def __init__(self, pipeline, log, feeder, clock):
        self.results, self.status, self.log = pipeline.results, pipeline.status, log
        self.save = pipeline.engine.checkpoint
        self._pipeline, self._feeder, self._clock = pipeline, feeder, clock

    def send(self, events):
        self._feeder.send(passing(events))

    def take(self, events):
        """Send the events, and let the daemon read them."""
        self.send(events)
        self.step()

    def step(self, log_answers=True):
        if log_answers:
            self._pipeline.probe.ask(self.log)
        self._pipeline.engine.step(self._pipeline.source)

    def live_for(self, seconds, log_answers=True):
        """A poll that finds nothing lets a tenth of a second pass."""
        until = self._clock.seconds + seconds
        while self._clock.seconds < until:
            self.step(log_answers)
