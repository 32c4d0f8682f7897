"""Every option, as a flag, a SWAYWATCH_* variable and a key of the config file."""

from pathlib import Path

from swaywatch.daemon.config.options import LogOptions, ReplayOptions, RunOptions
from swaywatch.daemon.config.values import Address, ExportName, Picture
from swaywatch.selection.options import Word, option

_DEFAULT_ROWS = 10


class Settings(RunOptions, ReplayOptions, LogOptions):
    """All groups of options, and those that only a command reads. Only commands see this."""

    undirected: bool = option(False, None, "Add the reverse of each link.")
    weighted: bool = option(False, None, "Read the third column as the link's probability.")

    listen: Address = option("127.0.0.1:9464", "HOST:PORT", "Where to serve the page and metrics.")
    partitions: int = option(6, "N", "Partitions of a new Kafka topic.", ge=1, le=10_000)
    speed: float | None = option(
        None,
        "FACTOR",
        "Event seconds per second. Default: full speed.",
        ge=0.001,
        allow_inf_nan=False,
    )

    as_json: bool = option(False, None, "Print every message as JSON, one a line.", alias="json")
    chart: Picture | None = option(None, "FILE", "Also draw the result, as .png, .svg or .pdf.")
    events: bool = option(False, None, "Only print the generated events, as a sample file.")
    serve: bool = option(False, None, "Keep serving the page and metrics afterwards.")
    to: Word[ExportName] | None = option(
        None, "FORMAT", "csv, gexf or graphml. Default: by --output, or csv."
    )
    output: Path | None = option(None, "FILE", "Where to write. Default: standard output.")

    def rows_shown(self) -> int:
        """Return how many seeds of a set a table shows: ten, unless -k was given."""
        return self.k if "k" in self.model_fields_set else _DEFAULT_ROWS
