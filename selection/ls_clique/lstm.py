"""PPT-LSTM: a small LSTM that ends in one logit, with its gradients and Adam.

Inputs are (steps, features, pairs), the oldest step first.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from swaywatch.consumers.base.arrays import Ints, Vectors

_MOMENTUM, _SQUARE_MOMENTUM = 0.9, 0.999  # Adam's usual rates


class _Step(NamedTuple):
    inputs: Vectors
    """The features, the output of the step before, and a 1."""
    gates: Vectors
    """Forget, input and output gate (eq. 13 to 15), and the new cell's candidate."""
    cell_before: Vectors
    activated: Vectors


@dataclass(frozen=True)
class Lstm:
    """The shape of the network. Its weights are kept apart, as one flat vector."""

    features: int
    hidden: int
    slope: float | None
    """β of eq. 19, below zero. None is a plain tanh."""

    def start(self, rng: Generator) -> Vectors:
        """Return random starting weights, all in one vector."""
        width = self.features + self.hidden + 1
        count = 4 * self.hidden * width + self.hidden + 1
        weights = rng.normal(0, width**-0.5, count).astype(np.float32)
        gates, _ = self._split(weights)
        gates[: self.hidden, -1] = 1  # Forget little at first.
        return weights

    def logits(self, weights: Vectors, inputs: Vectors) -> Vectors:
        """Return one logit for each pair: the higher, the likelier a link."""
        return self._forward(weights, inputs)[0]

    def gradient(
        self, weights: Vectors, inputs: Vectors, linked: Vectors, shift: Vectors
    ) -> Vectors:
        """Differentiate the mean log loss of `logits + shift`."""
        logits, output, steps = self._forward(weights, inputs)
        gates, head = self._split(weights)
        gradient = np.zeros_like(weights)
        by_gates, by_head = self._split(gradient)
        by_logit = (expit(logits + shift) - linked) / len(linked)
        by_head[:-1] = output @ by_logit
        by_head[-1] = by_logit.sum()
        by_output = np.outer(head[:-1], by_logit)
        by_cell = np.zeros_like(output)
        for step in reversed(steps):
            forget, admit, emit, candidate = step.gates
            steepness = 1 - step.activated**2
            if self.slope is not None:
                steepness[step.activated <= 0] = self.slope
            by_cell += by_output * emit * steepness
            by_sums = np.concatenate(
                [
                    by_cell * step.cell_before * forget * (1 - forget),
                    by_cell * candidate * admit * (1 - admit),
                    by_output * step.activated * emit * (1 - emit),
                    by_cell * admit * (1 - candidate**2),
                ]
            )
            by_gates += by_sums @ step.inputs.T
            by_output = gates[:, self.features : -1].T @ by_sums
            by_cell *= forget
        return gradient

    def activate(self, cell: Vectors) -> Vectors:
        """Apply eq. 19 to the cell: tanh above zero and `slope` below, or tanh throughout."""
        if self.slope is None:
            return np.tanh(cell)
        activated = np.tanh(np.maximum(cell, 0))
        activated += self.slope * np.minimum(cell, 0)
        return activated

    def _forward(self, weights: Vectors, inputs: Vectors) -> tuple[Vectors, Vectors, list[_Step]]:
        matrix, head = self._split(weights)
        output, cell = np.zeros((2, self.hidden, inputs.shape[2]), weights.dtype)
        ones = np.ones_like(output[:1])
        steps = []
        for features in inputs:
            stacked = np.concatenate([features, output, ones])
            gates = (matrix @ stacked).reshape(4, self.hidden, inputs.shape[2])
            # The sigmoid by way of tanh, which NumPy has vectorised.
            gates[:3] *= 0.5
            np.tanh(gates, out=gates)
            gates[:3] *= 0.5
            gates[:3] += 0.5
            forget, admit, emit, candidate = gates
            before = cell
            cell = forget * before + admit * candidate
            steps.append(_Step(stacked, gates, before, self.activate(cell)))
            output = emit * steps[-1].activated
        return head[:-1] @ output + head[-1], output, steps

    def _split(self, weights: Vectors) -> tuple[Vectors, Vectors]:
        """Return views of the gates' matrix and of the last layer."""
        gates, head = np.split(weights, [-self.hidden - 1])
        return gates.reshape(4 * self.hidden, -1), head


@dataclass(frozen=True, eq=False)
class Training:
    """Weights, and Adam's running means of their gradients."""

    weights: Vectors
    mean: Vectors
    mean_square: Vectors
    steps: Ints

    @classmethod
    def of(cls, weights: Vectors) -> Training:
        """Start training from these weights, with no step taken."""
        return cls(weights, np.zeros_like(weights), np.zeros_like(weights), np.array(0))

    def after(self, gradient: Vectors, rate: float) -> Training:
        """Return the state after one step of Adam at this learning rate."""
        steps = int(self.steps) + 1
        mean = _MOMENTUM * self.mean + (1 - _MOMENTUM) * gradient
        square = _SQUARE_MOMENTUM * self.mean_square + (1 - _SQUARE_MOMENTUM) * gradient**2
        size = np.sqrt(square / (1 - _SQUARE_MOMENTUM**steps)) + 1e-8
        weights = self.weights - rate * mean / (1 - _MOMENTUM**steps) / size
        return Training(weights.astype(np.float32), mean, square, np.array(steps))
