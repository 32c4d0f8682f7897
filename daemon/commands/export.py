"""`swaywatch export`: seed history as CSV, or the graph of a window or the whole period."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, get_args

from swaywatch.consumers.base.errors import UsageError
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.values import ExportName
from swaywatch.daemon.delivery.access import state_folder
from swaywatch.daemon.render.exports import write_csv, write_graph
from swaywatch.daemon.results.findings import (
    check_fit_for_store,
    findings_in_files,
    findings_in_store,
)


def main(settings: Settings, files: Sequence[str]) -> None:
    """Write to --output, or to standard output."""
    path = settings.output
    kind = settings.to or (path.suffix.lower().removeprefix(".") if path else "csv")
    if kind not in get_args(ExportName):
        raise UsageError("End --output in .csv, .gexf or .graphml, or name the format with --to.")
    if (
        path
        and path.exists()
        and any(Path(each).exists() and path.samefile(each) for each in files)
    ):
        raise UsageError(f"--output would overwrite the input {path}.")
    if files:
        findings = findings_in_files(files, settings, with_history=kind == "csv")
    else:
        check_fit_for_store(settings)
        findings = findings_in_store(state_folder(settings), settings.only)
    if kind == "csv":
        # Without the mark, Excel guesses another encoding.
        with _opened(path, "utf-8-sig") as file:
            return write_csv(findings.history, file)
    if not any(each.graph.users for each in findings.snapshots):
        raise UsageError("The last window is empty, so there is no graph to export.")
    snapshot, *others = findings.snapshots
    if others:
        names = ", ".join(each.campaign for each in findings.snapshots)
        raise UsageError(f"A graph is of one campaign: choose from {names} with --only.")
    sets = [each for each in findings.latest if each.campaign == snapshot.campaign]
    with _opened(path, "utf-8") as file:
        return write_graph(snapshot, sets, kind, file)


@contextmanager
def _opened(path: Path | None, encoding: str) -> Iterator[TextIO]:
    if path is None:
        with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as file:
            yield file
        return
    try:
        with path.open("w", encoding=encoding, newline="") as file:
            yield file
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
