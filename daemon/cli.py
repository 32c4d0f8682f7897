"""The command line. Commands import their heavy libraries only when they run."""

import gc
import os
import sys
from collections.abc import Mapping
from importlib import import_module
from io import TextIOWrapper
from typing import Any, get_args

import click

from swaywatch.consumers.base.errors import SwaywatchError
from swaywatch.daemon.config.loading import FILE_ONLY, OPTIONS, flag, load_settings
from swaywatch.daemon.config.values import JsonFormat
from swaywatch.daemon.render.terminal import printable, start_logging

_CAMPAIGNS = ("campaign", "terms", "exclude_accounts", "watch_accounts")
_WINDOW = ("window", "hop", "post_memory", "max_links", "follows", *_CAMPAIGNS, "only")
_SELECTORS = ("k", "selectors", "measure", "model", "epsilon", "rbneim", "ls_clique", "random_seed")
_SELECTION = (*_SELECTORS, "scenarios", "opinion", "dask")
_GRAPH = ("undirected", "weighted", "evaluate", "runs", "max_links")
_ALL_METHODS = {"selectors": "celf,rbneim,ls-clique"}
_FILES = ("format", "kind", "columns", "ids", "dates", "timezone", "encoding")
_PERIOD = ("from", "until")
_SECURITY = [name for name in OPTIONS if name.startswith(("security_", "ssl_", "sasl_"))]
_KAFKA = ("bootstrap", "prefix", *_SECURITY)
_LOG = ("state", *_KAFKA)
_STATE = ("rebuild", "history")
_DAEMON = ("topics", "format", "start", "until_end", "enriched", *_STATE, "listen", "grace", "idle")
_FINDINGS = ("state", "prefix", *_WINDOW, *_SELECTION, *_FILES, *_PERIOD, "grace")
_ON_TOPICS = {"format": f"One of {', '.join(get_args(JsonFormat))}. Default: from the records."}
_ON_FILES = {"window": "How far back a seed set looks, or all. Default: the files' whole period."}
_NEEDS_KAFKA = {"bootstrap": "Kafka brokers. Required."}
_ANY_FILES = click.Argument(["given"], nargs=-1, metavar="[FILE]...")
_FILE_ARGUMENTS = click.Argument(["given"], nargs=-1, required=True, metavar="FILE...")


def _command(
    name: str,
    summary: str,
    options: tuple[str, ...],
    *arguments: click.Argument,
    defaults: Mapping[str, str] = {},
    helps: Mapping[str, str] = {},
) -> click.Command:
    def invoke(config: str | None, **flags: Any) -> None:
        given = [flags.pop(str(each.name)) for each in arguments]
        settings = load_settings(dict.fromkeys(options) | flags, config, defaults)
        start_logging(timestamps=name in ("run", "enrich"))
        # What imports create lives for good, so the collector need never scan it. Its thresholds
        # stay as they are: the Kafka client's reference cycles hold whole fetch buffers.
        gc.disable()
        module = import_module(f"swaywatch.daemon.commands.{name}")
        gc.freeze()
        gc.enable()
        module.main(settings, *given)

    parameters: list[click.Parameter] = [
        _flag(option, defaults, helps) for option in options if option not in FILE_ONLY
    ]
    parameters.append(click.Option(["--config"], metavar="FILE", help="A TOML file of options."))
    parameters += arguments
    epilog = "Each option is also a SWAYWATCH_* variable, such as SWAYWATCH_K=20."
    return click.Command(
        name, callback=invoke, params=parameters, help=summary, short_help=summary, epilog=epilog
    )


def _flag(name: str, defaults: Mapping[str, str], helps: Mapping[str, str]) -> click.Option:
    field = OPTIONS[name]
    default = f" Default: {defaults.get(name, field.default)}." if field.default else ""
    return click.Option(
        [flag(name), name],
        is_flag=field.title is None,
        default=None,
        metavar=field.title,
        help=helps.get(name, f"{field.description}{default}"),
    )


cli = click.version_option(package_name="swaywatch")(
    click.Group(
        "swaywatch",
        help="Tells you who is swaying a conversation right now. Try `swaywatch demo`.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        commands=[
            _command(
                "demo",
                "Find the influencers planted in a generated campaign.",
                (*_SELECTION, "json", "serve", "listen", "events"),
                defaults=_ALL_METHODS,
            ),
            _command(
                "replay",
                "Run files (or -) through the engine and print who led, and the shifts.",
                (*_WINDOW, *_SELECTION, *_FILES, *_PERIOD, "grace", "json"),
                _FILE_ARGUMENTS,
                helps=_ON_FILES,
            ),
            _command(
                "run",
                "Read events from the log and publish seed sets, shifts and metrics.",
                (*_LOG, *_WINDOW, *_SELECTION, *_DAEMON),
                defaults=_ALL_METHODS,
                helps=_ON_TOPICS,
            ),
            _command(
                "enrich",
                "Parse and score raw records for `run --enriched`, as one of a consumer group.",
                (*_KAFKA, "topics", "format", *_CAMPAIGNS, "until_end"),
                helps=_ON_TOPICS | _NEEDS_KAFKA,
            ),
            _command(
                "select",
                "Choose the seeds of a static graph, in which `u v` means that u sways v.",
                (*_SELECTORS, *_GRAPH, "json"),
                click.Argument(["given"], metavar="GRAPH"),
            ),
            _command(
                "backtest",
                "Score selectors by who acted on their seeds in the next hop.",
                (*_WINDOW, *_SELECTION, *_FILES, *_PERIOD, "grace", "json", "chart"),
                _FILE_ARGUMENTS,
                defaults={"selectors": "celf,rbneim,ls-clique,forecast"},
                helps={"window": "How far back a seed set looks. Default: to fit the events."},
            ),
            _command(
                "explain",
                "Say why an account is or is not a seed, from the daemon's state or from files.",
                (*_FINDINGS, "json"),
                click.Argument(["user"]),
                _ANY_FILES,
                helps=_ON_FILES,
            ),
            _command(
                "export",
                "Write seed history or the window's graph, from the daemon's state or from files.",
                ("to", "output", *_FINDINGS),
                _ANY_FILES,
                helps=_ON_FILES,
            ),
            _command(
                "inspect",
                "Say what files (or -) hold, or print them as canonical events.",
                (*_FILES, *_PERIOD, *_CAMPAIGNS, "json"),
                _FILE_ARGUMENTS,
            ),
            _command(
                "feed",
                "Send files (or -) to the events topic.",
                (*_LOG, *_FILES, *_PERIOD, "partitions", "speed"),
                _FILE_ARGUMENTS,
            ),
            _command(
                "tail",
                "Show the latest seed sets and shifts, and follow new ones.",
                (*_LOG, "start", "until_end", "k", "json"),
                helps={"k": "Seeds to show of each set. Default: 10."},
            ),
            _command(
                "move",
                "Take a state folder from its embedded log to Kafka, with its history.",
                (*_LOG, "partitions"),
                helps=_NEEDS_KAFKA,
            ),
        ],
    )
)


def main() -> None:
    """Run the command, and turn a failure into one sentence and an exit status."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli.main(prog_name="swaywatch", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except SwaywatchError as error:
        _fail(str(error), error.exit_status)
    except click.Abort:
        sys.exit(130)
    except OSError as error:
        # Python would flush again on its way out, and print a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        _fail(f"{error.strerror or error}.", 1)
    finally:
        gc.freeze()  # Spares the exit a slow sweep over numba's objects.


def _fail(message: str, exit_status: int) -> None:
    print(f"swaywatch: {printable(message)}", file=sys.stderr)
    sys.exit(exit_status)
