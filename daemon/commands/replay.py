"""`swaywatch replay`: files through the engine."""

from collections.abc import Sequence

from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.offline.offline import load_files, show


def main(settings: Settings, files: Sequence[str]) -> None:
    status = Status()
    show(*load_files(files, settings, status), status, avoid_lull=settings.leaves_window_open())
