"""`swaywatch replay`: files through the engine."""

from collections.abc import Sequence

from swaywatch.daemon.offline import load_files, show
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.status import Status


def main(settings: Settings, files: Sequence[str]) -> None:
    status = Status()
    show(*load_files(files, settings, status), status, avoid_lull=settings.leaves_window_open())
