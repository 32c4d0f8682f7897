"""`swaywatch replay`: files through the engine."""

from collections.abc import Sequence

from swaywatch.daemon.offline import load_files, show
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.status import Status


def main(settings: Settings, files: Sequence[str]) -> None:
    status, window_is_ours = Status(), settings.window is None and settings.hop is None
    show(*load_files(files, settings, status), status, avoid_lull=window_is_ours)
