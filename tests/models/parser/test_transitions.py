"""The arc-standard system, its oracle and the lifting of crossing arcs. None needs PyTorch."""

import numpy as np
from treebanks import ancestors, every_tree, is_projective, is_tree, random_tree

from fastsub.models.parser.lifting import projective_parents
from fastsub.models.parser.transitions import FIRST_WORD, ROOT, Configurations, oracle
from fastsub.models.supervised.forest import Forest

SMALL_TREES = [heads for n in range(1, 7) for heads in every_tree(n)]


def heads_of(forest, parents):
    heads = np.maximum(0, 1 + parents - forest.firsts)
    return [part.tolist() for part in np.split(heads, forest.offsets[1:-1])]


def lifted(trees):
    forest = Forest(trees)
    return heads_of(forest, projective_parents(forest))


def test_lifting_changes_only_trees_with_crossing_arcs_and_moves_words_to_ancestors(rng):
    trees = SMALL_TREES + [random_tree(rng, 30) for _ in range(50)]
    for before, after in zip(trees, lifted(trees), strict=True):
        assert is_tree(after)
        assert is_projective(after)
        assert (after == before) == is_projective(before)
        assert all(head in ancestors(before, word) for word, head in enumerate(after, 1))


def test_only_the_crossing_arc_is_lifted():
    """A hearing is scheduled on the issue."""
    assert lifted([[2, 4, 4, 0, 7, 7, 2]]) == [[2, 4, 4, 0, 7, 7, 4]]


def test_the_oracle_rebuilds_every_projective_tree_by_allowed_moves(rng):
    trees = [
        *filter(is_projective, SMALL_TREES),
        *lifted([random_tree(rng, 80) for _ in range(50)]),
    ]
    forest = Forest(trees)
    relations = np.where(forest.parents < 0, 0, rng.integers(1, 3, len(forest.parents)))
    state, fits_root = Configurations(forest.offsets), np.array([True, False, False])
    for moves in oracle(state, forest.parents, relations):
        assert state.allowed(~fits_root, fits_root)[np.arange(len(moves)), moves].all()
    assert heads_of(forest, state.parents()) == trees
    assert np.array_equal(state.relations[FIRST_WORD:], relations)


def test_any_allowed_moves_give_one_tree_with_one_root(rng):
    forest = Forest([[0] * n for n in rng.integers(1, 15, 300)])
    state, fits_root = Configurations(forest.offsets), np.array([True, False])
    for _ in state.steps():
        allowed = state.allowed(~fits_root, fits_root)
        state.apply((allowed * rng.uniform(1, 2, allowed.shape)).argmax(axis=1))
    assert all(map(is_tree, heads_of(forest, state.parents())))
    assert np.array_equal(state.relations[FIRST_WORD:] == 0, state.parents() < 0)


def plain_features(stack, buffer, arcs):
    def child(head, side, rank):
        dependents = [word for word, (parent, _) in arcs.items() if parent == head]
        outward = sorted(
            (word for word in dependents if side * (word - head) > 0), reverse=side > 0
        )
        return [*outward, 0, 0][rank]

    nodes = [*stack[::-1], 0, 0][:3] + [*buffer, 0, 0, 0][:3]
    for head in nodes[:2]:
        for side in (-1, 1):
            nodes += [
                child(head, side, 0),
                child(head, side, 1),
                child(child(head, side, 0), side, 0),
            ]
    return nodes, [1 + arcs[node][1] if node else 0 for node in nodes[6:]]


def test_features_are_those_of_a_plain_stack_and_buffer(rng):
    """The short sentence ends first, and must leave no trace in the long one."""
    forest = Forest([[0], *lifted([random_tree(rng, 60)])])
    state = Configurations(forest.offsets)
    stack, buffer, arcs = [ROOT], list(range(FIRST_WORD + 1, FIRST_WORD + 61)), {}
    for moves in oracle(state, forest.parents, rng.integers(5, size=61)):
        found = tuple(part[-1].tolist() for part in state.features())
        assert found == plain_features(stack, buffer, arcs)
        if moves[-1]:
            relation, is_right = divmod(moves[-1] - 1, 2)
            dependent = stack.pop(-1 if is_right else -2)
            arcs[dependent] = stack[-1], relation
        else:
            stack.append(buffer.pop(0))
    assert len(arcs) == 60
