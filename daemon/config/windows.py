"""Settles the window and the hop from the options, or from the events."""

from typing import TypeVar

import numpy as np

from swaywatch.consumers.base.arrays import Ints
from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.times import HOUR, format_duration, parse_duration
from swaywatch.daemon.config.options import WindowOptions
from swaywatch.daemon.config.period import ALL
from swaywatch.state.time.windowing import HALF_LIVES_PER_WINDOW, Windowing

Fitted = TypeVar("Fitted", bound=WindowOptions)

DEFAULT_WINDOW = 6 * HOUR
HOPS_PER_WINDOW = 24
MOST_HOPS_PER_WINDOW = 10_000
WINDOWS_OF_POST_MEMORY = 3

_MILLISECOND = 1000
_WINDOWS_PER_SPAN = 4
_FEW_EVENTS = 1000
_ROUND_SIZES = (
    ("1m", "5s"),
    ("10m", "30s"),
    ("1h", "5m"),
    ("6h", "15m"),
    ("1d", "1h"),
    ("3d", "3h"),
    ("7d", "12h"),
    ("30d", "2d"),
    ("90d", "5d"),
    ("360d", "15d"),
)


def windowing_for(options: WindowOptions) -> Windowing:
    """Fill in the defaults, and refuse a window and hop that do not fit together."""
    if options.window == ALL:
        raise UsageError(
            "--window all is only for replay, explain and export on files. This command needs "
            "windows that follow each other: give a duration, such as --window 1d."
        )
    window = DEFAULT_WINDOW if options.window is None else options.window
    for name, length in (("--window", window), ("--hop", options.hop)):
        if length is not None and (length == 0 or length % _MILLISECOND):
            raise UsageError(f"{name} must be a whole number of milliseconds, and more than none.")
    hop = options.hop or next(
        window // hops
        for hops in range(HOPS_PER_WINDOW, 0, -1)
        if window % (hops * _MILLISECOND) == 0
    )
    window_flag = f"--window ({format_duration(window)})"
    hop_flag = f"--hop ({format_duration(hop)})"
    if hop > window:
        raise UsageError(
            f"{hop_flag} is longer than {window_flag}, so some events would be in no window."
        )
    if window % hop:
        fitting = format_duration(round(window / hop) * hop)
        raise UsageError(f"{window_flag} must be a whole number of {hop_flag}, such as {fitting}.")
    if window // hop > MOST_HOPS_PER_WINDOW:
        raise UsageError(f"{window_flag} may be at most {MOST_HOPS_PER_WINDOW:,} times {hop_flag}.")
    memory = options.post_memory
    if memory is None:
        memory = WINDOWS_OF_POST_MEMORY * window
    return Windowing(window, hop, options.grace, options.idle, memory)


def check_for_files(options: WindowOptions) -> None:
    """Refuse a window and hop that do not fit together. On files the window may be `all`."""
    if options.window != ALL:
        windowing_for(options)
    elif options.hop is not None:
        raise UsageError("--window all is a single window, so it takes no --hop.")


def flags_of(windowing: Windowing) -> str:
    """Return the flags that give this window and hop."""
    return f"--window {format_duration(windowing.window)} --hop {format_duration(windowing.hop)}"


def fitted_to(options: Fitted, times: Ints) -> Fitted:
    """Choose the round window that is nearest a quarter of the span of the middle 98% of events.

    A few events make no trend, so they get the shortest one in which none of them has faded.
    """
    first, last = np.quantile(times, [0.01, 0.99], method="nearest")
    span = max(int(last - first), 1)
    sizes = [(parse_duration(window), parse_duration(hop)) for window, hop in _ROUND_SIZES]
    if len(times) <= _FEW_EVENTS:
        unfaded = (size for size in sizes if size[0] >= HALF_LIVES_PER_WINDOW * span)
        window, hop = next(unfaded, sizes[-1])
    else:
        window, hop = min(sizes, key=lambda size: abs(np.log(size[0] * _WINDOWS_PER_SPAN / span)))
    return options.model_copy(update={"window": window, "hop": hop})
