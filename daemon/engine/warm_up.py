"""Compiles the kernels before the first real window needs them."""

from contextlib import closing

from swaywatch.consumers.sources.memory import MemorySource
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.engine.engine import Engine
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.offline import demo_data
from swaywatch.daemon.render.printer import Printer
from swaywatch.selection.selectors import SELECTORS


def warm_up(settings: Settings) -> None:
    """Slow selectors warm up in their own workers."""
    quick = [name for name in settings.selectors if not SELECTORS[name].slow]
    small = settings.model_copy(
        update={
            "window": demo_data.WINDOW,
            "hop": demo_data.WINDOW,
            "max_links": 10**6,
            "selectors": quick or Settings().selectors,
            "campaign": Settings().campaign,
        }
    )
    status = Status()
    with closing(Engine(small, Printer(status), status)) as engine:
        engine.run(MemorySource(demo_data.events_of(demo_data.records(posts_per_hour=2))))
