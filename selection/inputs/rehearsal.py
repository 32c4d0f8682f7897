"""Imports and compiles a selector's code before that would cost time that counts."""

from dataclasses import replace

import numpy as np

from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.graphs.links import Links
from swaywatch.selection.choices import SelectorName
from swaywatch.selection.inputs.selector_input import Model
from swaywatch.selection.options import SelectionOptions
from swaywatch.selection.selectors import SELECTORS
from swaywatch.selection.static import input_of
from swaywatch.state.static import StaticGraph
from swaywatch.state.window import pairs
from swaywatch.state.window.actions import Actions
from swaywatch.state.window.activity import Activity
from swaywatch.state.window.pane import Remarks


def rehearse(name: SelectorName, options: SelectionOptions) -> None:
    """Select on two windows of one link each."""
    u, v = np.array([0]), np.array([1])
    static = StaticGraph.of(Links(Strings.of([b"u", b"v"]), u, v, None, undirected=False))
    given = input_of(static, options)
    model: Model = {}
    for start in (0, 1):
        act = Actions(pairs.pair(u, v), np.zeros(1, np.uint8), u + start, np.zeros(1, np.uint64))
        activity = Activity(start, start + 1, 1, False, act, Remarks.empty())
        rough = options.model_copy(update={"epsilon": 0.5})
        model = SELECTORS[name].select(replace(given, activity=activity), rough, model).model
