"""Which texts are copies of one another. `csrc/text/fingerprint.c` says what makes a copy."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub.text.tokenizer import Text, WhitespaceTokenizer, pack_batches

Fingerprints = NDArray[np.uint64]


def find_originals(fingerprints: Fingerprints) -> NDArray[np.int64]:
    """For each text, the number of the first of its copies, which may be itself."""
    whole, opening, is_cut, _ = fingerprints.T
    # A text that was cut short is known by its first words alone.
    cut = np.flatnonzero((is_cut > 0) & (opening > 0))
    if len(cut):
        uncut_first, whole = np.argsort(is_cut, kind="stable"), whole.copy()
        openings, firsts = np.unique(opening[uncut_first], return_index=True)
        whole[cut] = whole[uncut_first[firsts[openings.searchsorted(opening[cut])]]]
    _, firsts, numbers = np.unique(whole, return_index=True, return_inverse=True)
    return firsts[numbers]


def originals_of(texts: Iterable[Text]) -> NDArray[np.int64]:
    batches = pack_batches(texts, WhitespaceTokenizer())
    return find_originals(np.vstack(list(map(native.Texts.fingerprints, batches))))
