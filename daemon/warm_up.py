"""Compiles the kernels before the first real window needs them."""

from contextlib import closing

from swaywatch.consumers.sources.memory import MemorySource
from swaywatch.daemon import story
from swaywatch.daemon.engine import Engine
from swaywatch.daemon.printer import Printer
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.status import Status
from swaywatch.selection.selectors import SELECTORS


def warm_up(settings: Settings) -> None:
    """Slow selectors warm up in their own workers."""
    quick = [name for name in settings.selectors if not SELECTORS[name].slow]
    small = settings.model_copy(
        update={
            "window": story.WINDOW,
            "hop": story.WINDOW,
            "max_links": 10**6,
            "selectors": quick or Settings().selectors,
            "campaign": Settings().campaign,
        }
    )
    status = Status()
    with closing(Engine(small, Printer(status), status)) as engine:
        engine.run(MemorySource(story.events_of(story.records(posts_per_hour=2))))
