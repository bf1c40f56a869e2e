"""Made-up dependency trees."""

from itertools import product

import numpy as np
from toy import KINDS, N_FORMS

import fastsub as fs

CLEAN = """\
# sent_id = 1
# text = Don't go to New York
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX\tVB\tMood=Imp\t3\taux\t3:aux\t_
2\tn't\tnot\tPART\tRB\t_\t3\tadvmod\t3:advmod\t_
3\tgo\tgo\tVERB\tVB\t_\t0\troot\t0:root\tSpaceAfter=No
3.1\tgo\tgo\tVERB\tVB\t_\t_\t_\t3:conj\t_

1\t#\t#\tSYM\tNN\t_\t2\tdep\t_\t_
2\t_\t_\tSYM\tNN\t_\t0\troot\t_\t_

"""


def parsed(words, heads, upos=None, relations=None):
    upos = upos or ["X"] * len(words)
    relations = relations or ["dep" if head else "root" for head in heads]
    return fs.io.Sentence.from_words(words, upos, heads=heads, relations=relations)


def ancestors(heads, word):
    found = []
    while word and len(found) <= len(heads):
        found.append(word := heads[word - 1])
    return found


def is_tree(heads):
    return heads.count(0) == 1 and all(0 in ancestors(heads, w + 1) for w in range(len(heads)))


def is_projective(heads):
    arcs = [sorted(arc) for arc in enumerate(heads, 1)]
    return not any(a < c < b < d for (a, b), (c, d) in product(arcs, arcs))


def every_tree(n):
    return [list(heads) for heads in product(range(n + 1), repeat=n) if is_tree(heads)]


def random_tree(rng, n):
    order, heads = rng.permutation(n), [0] * n
    for place in range(1, n):
        heads[order[place]] = 1 + int(order[rng.integers(place)])
    return heads


def treebank(n, seed=0, forms=range(N_FORMS // 2)):
    """A verb, a noun and a modifier, whose kind alone says which of the two it depends on."""
    rng, sentences = np.random.default_rng(seed), []
    for kind in rng.choice(KINDS[:2], n):
        words = [f"filler{i}" for i in rng.integers(N_FORMS, size=2)]
        words.append(f"{kind}{rng.choice(forms)}")
        head, relation = (1, "advmod") if kind == "positive" else (2, "amod")
        sentences.append(
            parsed(words, [0, 1, head], ["VERB", "NOUN", "X"], ["root", "obj", relation])
        )
    return sentences


def sentiment_trees(n, seed=0):
    """Parses and trees. The label is that of the root, so the order of the words tells nothing."""
    rng, parses, trees = np.random.default_rng(seed), [], []
    for kinds, root in zip(rng.integers(3, size=(n, 2)), rng.integers(2, size=n), strict=True):
        words = [f"{KINDS[kind]}{rng.integers(N_FORMS)}" for kind in kinds]
        labels = [(4, 0, 2)[kind] for kind in kinds]
        parses.append(parsed(words, [2, 0] if root else [0, 1]))
        trees.append(
            fs.io.Tree(words, {(0, 1): labels[0], (1, 2): labels[1], (0, 2): labels[root]})
        )
    return parses, trees
