"""Choosing the few rules to show, by maximal marginal significance (Xin, Cheng, Yan and Han 2006)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from spada.arrays import Bitsets, Floats, Indices, Mask
from spada.findings.verdicts import Reason, Verdicts
from spada.patterns.language import Engine, covers
from spada.rules.model import Rules
from spada.runtime.kernels import kernel, popcount

_POOL = 2000


def choose(rules: Rules, verdicts: Verdicts, engine: Engine, most: int) -> Indices:
    """Return up to `most` distinct findings, best first or, if there is no finding, the strongest rules."""
    if not verdicts.is_finding.any():
        return np.lexsort((-verdicts.strength, verdicts.reason != Reason.NOT_SIGNIFICANT))[:most]
    findings = np.flatnonzero(verdicts.is_finding)
    findings = findings[np.argsort(-verdicts.strength[findings], kind="stable")]
    # Only the best finding on each set of topics can be chosen, since the others gain nothing after it.
    topics = _topics(rules.take(findings))
    firsts = np.sort(np.unique(np.packbits(topics, axis=1), axis=0, return_index=True)[1])[:_POOL]
    findings, topics = findings[firsts], topics[firsts]
    examples = covers(engine, rules.patterns.table.rows[rules.pattern[findings]])

    def similarity(n: int) -> Floats:
        same_topics = (topics & topics[n]).sum(axis=1) / (topics | topics[n]).sum(axis=1)
        return np.maximum(same_topics, overlaps(examples, examples[n]))

    return findings[most_marginal(verdicts.strength[findings], similarity, most)]


@kernel
def overlaps(sets: Bitsets, other: Bitsets) -> Floats:
    """Return the Jaccard index of each set with another."""
    indices = np.empty(len(sets))
    for n in range(len(sets)):
        both = either = 0
        for word in range(len(other)):
            both += popcount(sets[n, word] & other[word])
            either += popcount(sets[n, word] | other[word])
        indices[n] = both / either
    return indices


def most_marginal(significance: Floats, similarity: Callable[[int], Floats], most: int) -> Indices:
    """Choose greedily. A candidate gains its significance, less its greatest redundancy with one chosen.

    The redundancy of two is their similarity times the lesser significance. Only the similarities of the
    chosen are ever asked for, so no matrix of all pairs is made.
    """
    gain, chosen = significance.astype(float), list[int]()
    while len(chosen) < most and len(gain) and gain.max() > 0:
        chosen.append(int(gain.argmax()))
        redundancy = similarity(chosen[-1]) * np.minimum(significance, significance[chosen[-1]])
        gain = np.minimum(gain, significance - redundancy)
    return np.array(chosen, np.int64)


def _topics(rules: Rules) -> Mask:
    """Say which attributes, branches of hierarchies and other types each rule speaks of, whatever their values."""
    language, vocabulary = rules.language, rules.language.vocabulary
    tests = language.tests(rules.patterns.table.rows[rules.pattern])
    depths = np.where(vocabulary.attribute >= 0, 0, min(2, len(vocabulary.lifted) - 1))
    topic = vocabulary.lifted[depths[tests], tests]
    names, codes = np.unique(np.where(topic == vocabulary.bare[vocabulary.key_type], 0, topic), return_inverse=True)
    topics = np.zeros((len(rules), len(names)), bool)
    topics[np.arange(len(rules))[:, None], codes.reshape(topic.shape)] = True
    topics[:, 0] = ~topics[:, 1:].any(axis=1)  # Column 0 is the key's own type, a topic only when alone.
    return topics
