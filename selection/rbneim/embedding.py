"""A vector for each user, learned by skip-gram and kept from window to window."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from gensim.models.word2vec import Word2Vec
from numpy.random import Generator

from swaywatch.consumers.base.arrays import Hashes, Ints, Vectors, positions_in
from swaywatch.consumers.base.table import Table
from swaywatch.selection.inputs.ties import Ties
from swaywatch.selection.options import RbneimOptions
from swaywatch.selection.rbneim import walks

_WORDS_AT_A_TIME = 2**18
# word2vec's own.
_NOISE_EXPONENT = 0.75
_LAST_RATE = 1e-4


@dataclass(frozen=True, eq=False)
class Embedding(Table):
    """One row for each user on a link of one window, and nothing about anyone else."""

    key: Hashes
    vector: Vectors
    context: Vectors
    """Skip-gram's second vector, which training needs in order to go on."""
    outset: Hashes
    """For each of the user's walks, their role plus the key of the neighbour it goes to first."""


def embed(
    ties: Ties,
    keys: Hashes,
    roles: Ints,
    earlier: Embedding | None,
    options: RbneimOptions,
    rng: Generator,
) -> Embedding:
    """Return a vector for each user of `ties`, going on from the `earlier` window's.

    Only the walks whose role or first step is new since that window are trained on.
    """
    steps = walks.first_steps(ties, keys, options.walks)
    outsets = keys[steps] + roles[:, np.newaxis].astype(np.uint64)
    shape = len(keys), options.dimensions
    vectors = (rng.uniform(-1, 1, shape) / options.dimensions).astype(np.float32)
    embedding = Embedding(keys, vectors, np.zeros(shape, np.float32), outsets)
    due = np.ones(steps.shape, np.bool_)
    if earlier is not None:
        rows, stayed = positions_in(earlier.key, keys)
        rows = rows[stayed]
        embedding.vector[stayed] = earlier.vector[rows]
        embedding.context[stayed] = earlier.context[rows]
        due[stayed] = outsets[stayed] != earlier.outset[rows]

    due_walks = rng.permutation(np.flatnonzero(due))
    if not len(due_walks):
        return embedding
    model = _skip_gram(embedding, ties.degrees(), options, int(rng.integers(2**31)))
    parts = np.array_split(due_walks, 1 + len(due_walks) * options.length // _WORDS_AT_A_TIME)
    rates = np.linspace(options.learning_rate, _LAST_RATE, len(parts) + 1)
    for part, (first_rate, last_rate) in zip(parts, pairwise(rates), strict=True):
        starts = part // options.walks
        both = [
            walks.along_ties(ties, starts, steps.ravel()[part], options.length, rng),
            walks.within_roles(roles, starts, options.length, rng),
        ]
        corpus = np.stack(both, axis=1).reshape(-1, options.length).tolist()
        model.train(
            corpus,
            total_examples=len(corpus),
            epochs=1,
            start_alpha=first_rate,
            end_alpha=last_rate,
        )
    return embedding


def _skip_gram(embedding: Embedding, degrees: Ints, options: RbneimOptions, seed: int) -> Word2Vec:
    """Make a model that trains the embedding's arrays in place, with user numbers for words.

    gensim's own vocabulary never shrinks, drops rare words, and is built a word at a time.
    """
    model = Word2Vec(
        sg=1,
        vector_size=options.dimensions,
        window=options.context,
        negative=options.negatives,
        alpha=options.learning_rate,
        sample=0,
        workers=1,  # More threads would not repeat exactly.
        seed=seed,
    )
    words = list(range(len(embedding)))
    model.wv.index_to_key = words
    model.wv.key_to_index = dict(zip(words, words, strict=True))
    model.wv.vectors = embedding.vector
    model.syn1neg = embedding.context
    # Walks along ties visit users by degree, and walks within roles visit all alike.
    noise = np.cumsum((degrees / degrees.mean() + 1) ** _NOISE_EXPONENT)
    model.cum_table = (noise / noise[-1] * (2**31 - 1)).astype(np.uint32)
    return model
