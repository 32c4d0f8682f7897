"""Compiles the kernels before the first real window needs them."""

from contextlib import closing

from swaywatch.consumers.sources.memory import MemorySource
from swaywatch.daemon.config.options import EngineOptions
from swaywatch.daemon.engine.engine import Engine
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.offline import demo_data
from swaywatch.daemon.render.printer import Printer
from swaywatch.daemon.results.current import Results
from swaywatch.selection.selectors import SELECTORS


def warm_up(options: EngineOptions) -> None:
    """Run the quick selectors on a few events. Slow ones warm up in their own workers."""
    quick = [name for name in options.selectors if not SELECTORS[name].slow]
    defaults = EngineOptions()
    small = options.model_copy(
        update={
            "window": demo_data.WINDOW,
            "hop": demo_data.WINDOW,
            "max_links": defaults.max_links,
            "selectors": quick or defaults.selectors,
            "campaign": defaults.campaign,
        }
    )
    results = Results(small)
    with closing(Engine(small, Printer(), results, Status())) as engine:
        engine.run(MemorySource(demo_data.events_of(demo_data.records(posts_per_hour=2))))
