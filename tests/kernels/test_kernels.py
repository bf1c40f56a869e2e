import numpy as np
import pytest
from problems import assert_close, draw_shares, finite_differences, nlse_problem, normal

from fastsub import kernels
from fastsub._native import kernels as native
from fastsub.kernels import reference
from fastsub.kernels.arrays import pad_rows
from fastsub.kernels.skipgram import context_offsets, train_tile
from fastsub.targets.matrix import TargetMatrix


@pytest.mark.parametrize("e", [1, 15, 16, 50, 97, 600])
@pytest.mark.parametrize(("s", "k"), [(1, 2), (3, 7), (10, 3), (16, 2), (33, 40)])
def test_nlse_matches_the_reference(isa, rng, e, s, k):
    model, labels, weights = nlse_problem(rng, e, s, k, [0, 1, 2, 7, 47, 48, 49, 0, 130])
    assert_close(kernels.nlse_forward(*model), reference.nlse_forward(*model))
    results = kernels.nlse_forward_backward(*model, labels, weights)
    for result, expected in zip(
        results, reference.nlse_forward_backward(*model, labels, weights), strict=True
    ):
        assert_close(result, expected)


@pytest.mark.parametrize("k", [1, 3, 16, 300])
def test_nlse_on_shares_matches_the_reference(isa, rng, k):
    model, _, weights = nlse_problem(rng, 17, 5, k, [4, 1, 7, 2, 0, 60])
    shares = draw_shares(rng, 6, k)
    results = kernels.nlse_forward_backward(*model, shares, weights)
    expected = reference.nlse_forward_backward(*model, shares, weights)
    for result, value in zip(results, expected, strict=True):
        assert_close(result, value)


@pytest.mark.parametrize("module", [kernels, reference])
def test_one_hot_shares_are_classes(isa, rng, module):
    model, labels, _ = nlse_problem(rng, 17, 5, 7, [4, 0, 60])
    results = module.nlse_forward_backward(*model, np.eye(7, dtype=int)[labels].tolist())
    for result, value in zip(results, module.nlse_forward_backward(*model, labels), strict=True):
        assert np.array_equal(result, value)


def test_the_reference_on_shares_matches_finite_differences(rng):
    (E, S, Y, *messages), _, weights = nlse_problem(rng, 7, 4, 5, [3, 2, 9, 1, 0])
    S, Y, shares = np.float64(S), np.float64(Y), draw_shares(rng, 5, 5)

    def loss():
        return -weights @ (shares * np.log(reference.nlse_forward(E, S, Y, *messages))).sum(axis=1)

    results = reference.nlse_forward_backward(E, S, Y, *messages, shares, weights)
    expected = loss(), finite_differences(loss, S), finite_differences(loss, Y)
    for result, value in zip(results, expected, strict=True):
        assert_close(result, value, 1e-6)


def test_nlse_gradients_match_finite_differences(isa, rng):
    (E, S, Y, ids, offsets), labels, weights = nlse_problem(rng, 7, 4, 3, [3, 0, 9])
    _, dS, dY = kernels.nlse_forward_backward(E, S, Y, ids, offsets, labels, weights)
    S, Y = np.float64(S), np.float64(Y)

    def loss():
        probabilities = reference.nlse_forward(E, S, Y, ids, offsets)
        return -weights @ np.log(probabilities[np.arange(3), labels])

    assert_close(dS, finite_differences(loss, S))
    assert_close(dY, finite_differences(loss, Y))


@pytest.mark.parametrize("first_trained", [0, 10])
@pytest.mark.parametrize("n_hidden", [0, 4])
def test_every_weight_of_both_models_has_the_right_gradient(isa, rng, n_hidden, first_trained):
    """With biases, pooling scales and E. With no hidden units, the model is log-linear."""
    (E, _, _, ids, offsets), labels, _ = nlse_problem(rng, 7, 4, 3, [3, 0, 60])
    subspace, classes = np.zeros((n_hidden, 16), np.float32), normal(rng, 3, (n_hidden or 7) + 1)
    subspace[:, :8], pools = normal(rng, n_hidden, 8), np.float32([2, 1, 0.1])
    arrays = np.int32(ids), offsets, TargetMatrix.of_classes(labels), None, pools
    messages = native.Messages(kernels.isa.isa_rank(), E, *arrays, True, first_trained)
    dS, dY, dE = map(np.zeros_like, (subspace, classes, E))
    kernel_loss = messages.backward(subspace, classes, np.arange(3), 1, dS, dY, dE)
    S, Y, E = map(np.float64, (subspace[:, :8], classes, E))

    def loss():
        total = 0
        for words, label, pool in zip(np.split(ids, offsets[1:-1]), labels, pools, strict=True):
            rows = np.where(words[:, None] < 0, 0, E[words])
            hidden = 1 / (1 + np.exp(-rows @ S[:, :7].T - S[:, 7])) if n_hidden else rows
            logits = Y[:, :-1] @ (pool * hidden.sum(axis=0)) + Y[:, -1]
            total += np.logaddexp.reduce(logits) - logits[label]
        return total

    assert_close(kernel_loss, loss())
    assert_close(dS[:, :8], finite_differences(loss, S))
    assert_close(dY, finite_differences(loss, Y))
    assert_close(dE[first_trained:], finite_differences(loss, E)[first_trained:])
    assert not dE[:first_trained].any()
    assert not dS[:, 8:].any()


@pytest.mark.parametrize("module", [kernels, reference])
def test_nlse_fills_out(rng, module):
    model, labels, _ = nlse_problem(rng, 5, 4, 3, [3, 4])
    probabilities, *out = (
        np.full(shape, np.nan, np.float32) for shape in [(2, 3), 1, (4, 5), (3, 4)]
    )
    assert module.nlse_forward(*model, out=probabilities) is probabilities
    assert module.nlse_forward_backward(*model, labels, out=tuple(out))[1] is out[1]
    assert_close(probabilities, module.nlse_forward(*model))
    for filled, expected in zip(out, module.nlse_forward_backward(*model, labels), strict=True):
        assert_close(filled, expected)


def test_nlse_survives_saturation(isa, rng):
    (E, S, Y, *messages), labels, _ = nlse_problem(rng, 9, 4, 3, [20, 30])
    model = E, S * 1e4, Y * 1e3, *messages
    loss, dS, dY = kernels.nlse_forward_backward(*model, labels)
    expected_loss, _, expected_dY = reference.nlse_forward_backward(*model, labels)
    assert_close(loss, expected_loss)
    assert_close(dY, expected_dY)
    assert np.isfinite(dS).all()  # only rounding is left of it


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ids", [0, 30, 0]),
        ("ids", [0, -2, 0]),
        ("ids", [0, 2**32, 0]),
        ("ids", [0.5, 0, 0]),
        ("offsets", [0, 4]),
        ("offsets", [2, 1]),
        ("offsets", []),
        ("labels", [3]),
        ("labels", [0, 0]),
        ("labels", [0.5]),
        ("labels", [[0.5, 0.5]]),
        ("labels", [[1, 0, 0]] * 2),
        ("labels", [[1, -1e-30, 0]]),
        ("labels", [[1, np.nan, 0]]),
        ("labels", [[0, 0, np.inf]]),
        ("weights", [1, 1]),
        ("S", np.zeros((4, 6))),
        ("Y", np.zeros((3, 5))),
        ("out", (np.zeros(1), np.zeros((4, 5)), np.zeros((3, 4)))),
    ],
)
def test_nlse_refuses_what_would_leave_its_arrays(rng, name, value):
    model, labels, _ = nlse_problem(rng, 5, 4, 3, [3])
    arguments = dict(zip(["E", "S", "Y", "ids", "offsets"], model, strict=True), labels=labels)
    with pytest.raises(ValueError, match=name):
        kernels.nlse_forward_backward(**{**arguments, name: value}, check=False)


def tile_problem(rng, dim, n_slots, n_tokens, n_negatives, n_words=14):
    """So few words that they repeat, and that negatives meet each other and true contexts."""
    tables = normal(rng, n_words, dim), normal(rng, n_words, n_slots, dim)
    return tables, rng.integers(-1, n_words - 2, n_tokens), rng.integers(2, n_words, n_negatives)


def assert_same_step(step, expected_step, tables, tolerance=1e-3):
    ours, theirs = [t.copy() for t in tables], [np.float64(t) for t in tables]
    assert_close(step(*ours), expected_step(*theirs), tolerance / 5)
    for before, after, expected in zip(tables, ours, theirs, strict=True):
        assert_close(after - before, expected - before, tolerance)


DIMS = [1, 16, 33, 50, 80, 96, 112, 200, 600]
awkward_dims = pytest.mark.parametrize("dim", DIMS)
awkward_tiles = pytest.mark.parametrize(
    ("window", "n_tokens", "n_negatives"),
    [(1, 2, 1), (2, 9, 4), (2, 5, 11), (5, 30, 15), (3, 20, 17), (5, 30, 25), (7, 12, 38)],
)


@awkward_dims
@awkward_tiles
def test_skipgram_step_matches_the_reference(isa, rng, dim, window, n_tokens, n_negatives):
    tables, ids, negatives = tile_problem(rng, dim, 2 * window, n_tokens, n_negatives)
    assert_same_step(
        lambda *t: kernels.skipgram_step(*t, ids, negatives, 0.1),
        lambda *t: reference.skipgram_step(*t, ids, negatives, 0.1),
        tables,
    )


@awkward_tiles
@pytest.mark.parametrize(
    ("isa", "dim"),
    [(i, dim) for i in kernels.instruction_sets() for dim in (DIMS if "bf16" in i else [33])],
    indirect=["isa"],
)
def test_rounded_products_match_the_reference(isa, rng, dim, window, n_tokens, n_negatives):
    """bfloat16 has 8 bits. Builds without it must ignore the request."""
    tables, ids, negatives = tile_problem(rng, dim, 2 * window, n_tokens, n_negatives, n_words=60)
    assert_same_step(
        lambda *t: train_tile(
            native.STRUCTURED_SKIPGRAM, window, *t, ids, negatives, 0.1, allows_bf16=True
        ),
        lambda *t: reference.skipgram_step(*t, ids, negatives, 0.1),
        tables,
        1e-2 if isa == "avx512bf16" else 1e-3,
    )


@pytest.mark.parametrize("group_size", [2, 6])
def test_grouping_a_tile_by_word_leaves_its_step_as_it_was(isa, rng, group_size):
    """The upper words share the buckets of the lower ones."""
    tables, *_ = tile_problem(rng, 16, 4, 0, 0, n_words=8200)
    ids, negatives = rng.choice([-1, 0, 1, 2, 8192, 8193], 60), np.array([1, 8192, 8192, 5])
    assert_same_step(
        lambda *t: train_tile(
            native.STRUCTURED_SKIPGRAM, 2, *t, ids, negatives, 0.1, group_size=group_size
        ),
        lambda *t: reference.skipgram_step(*t, ids, negatives, 0.1),
        tables,
    )


def test_only_words_with_many_pending_steps_move_between_slots(isa, rng):
    tables, _, negatives = tile_problem(rng, 20, 2, 0, 3)
    once, often = [0, 1, 2, -1], [3, 4, 5, -1] * 3

    def inputs_after(ids, max_pending_steps):
        inputs, outputs = (table.copy() for table in tables)
        kind = native.STRUCTURED_SKIPGRAM
        train_tile(
            kind, 1, inputs, outputs, ids, negatives, 0.1, max_pending_steps=max_pending_steps
        )
        return inputs

    mixed, eager, lazy = (inputs_after(once + often, steps) for steps in (5, 1, 99))
    assert np.array_equal(mixed[1], lazy[1])
    assert not np.array_equal(mixed[1], eager[1])
    assert np.array_equal(mixed[4], eager[4])
    assert not np.array_equal(mixed[4], lazy[4])


def test_inputs_may_move_between_slots(isa, rng):
    """With a step after each slot, a tile is the reference run on one slot at a time."""
    tables, ids, negatives = tile_problem(rng, 20, 4, 30, 7)

    def slot_by_slot(inputs, outputs):
        loss = 0
        for slot in range(4):
            alone = np.zeros_like(outputs)  # a slot of zeros moves no input
            alone[:, slot] = outputs[:, slot]
            loss += reference.skipgram_step(inputs, alone, ids, negatives, 0.1)
            outputs[:, slot] = alone[:, slot]
        return loss - 3 * reference.skipgram_step(inputs, 0 * outputs, ids, negatives, 0)

    kind = native.STRUCTURED_SKIPGRAM
    assert_same_step(
        lambda *t: train_tile(kind, 2, *t, ids, negatives, 0.1, max_pending_steps=1),
        slot_by_slot,
        tables,
    )


@pytest.mark.parametrize("clip_at", [(1, np.inf), (np.inf, 1)])
def test_a_clipped_batch_is_the_same_step_at_a_lower_rate(isa, rng, clip_at):
    tables, ids, negatives = tile_problem(rng, 20, 1, 30, 7)
    changes = []
    for options in ({}, {"clip_at": clip_at}):
        stepped = [table.copy() for table in tables]
        train_tile(native.SKIPGRAM, 2, *stepped, ids, negatives, 0.1, **options)
        changes.append(np.append(stepped[0] - tables[0], stepped[1] - tables[1]))
    free, clipped = changes
    share = clipped @ free / (free @ free)
    assert 1 / 32 < share < 0.5
    assert_close(clipped, share * free)


def test_skipgram_step_descends_the_gradient(isa, rng):
    tables, ids, negatives = tile_problem(rng, 3, 2, 7, 3, n_words=6)
    stepped, exact = [t.copy() for t in tables], [np.float64(t) for t in tables]
    kernels.skipgram_step(*stepped, ids, negatives, 1)
    for before, after, array in zip(tables, stepped, exact, strict=True):
        gradient = finite_differences(
            lambda: reference.skipgram_step(*exact, ids, negatives, 0), array
        )
        assert_close(before - after, gradient)


def plain_step(architecture, window, inputs, outputs, ids, negatives, rate):
    """The other three architectures, a prediction at a time."""
    x, o, loss = inputs.copy(), outputs.copy(), 0

    def predict(source, target):
        nonlocal loss
        change = np.zeros_like(source)
        for word, label in [(target, 1), *((n, 0) for n in negatives if n != target)]:
            score = np.sum(source * o[word])
            loss += np.logaddexp(0, score) - label * score
            step = rate * (label - 1 / (1 + np.exp(-score)))
            outputs[word] += step * source
            change += step * o[word]
        return change

    offsets = [*range(-window, 0), *range(1, window + 1)]
    for sentence in np.split(ids, np.flatnonzero(ids < 0)):
        words = sentence[sentence >= 0]
        for at, word in enumerate(words):
            context = {
                slot: words[at + d] for slot, d in enumerate(offsets) if 0 <= at + d < len(words)
            }
            if architecture == native.SKIPGRAM:
                for near in context.values():
                    inputs[word] += predict(x[[word]], near)[0]
            elif context and architecture == native.CBOW:
                change = predict(x[list(context.values())].mean(axis=0, keepdims=True), word)
                np.add.at(inputs, list(context.values()), change[0])
            elif context:
                source = np.zeros_like(o[word])
                source[list(context)] = x[list(context.values())]
                np.add.at(inputs, list(context.values()), predict(source, word)[list(context)])
    return loss


@pytest.mark.parametrize("architecture", [native.SKIPGRAM, native.CBOW, native.CWINDOW])
@pytest.mark.parametrize("dim", [1, 50, 112, 300])
@pytest.mark.parametrize(
    ("window", "n_tokens", "n_negatives"), [(1, 3, 1), (2, 17, 5), (5, 40, 18)]
)
def test_other_architectures_match_plain_ones(
    isa, rng, architecture, dim, window, n_tokens, n_negatives
):
    n_slots = 2 * window if architecture == native.CWINDOW else 1
    tables, ids, negatives = tile_problem(rng, dim, n_slots, n_tokens, n_negatives)
    assert_same_step(
        lambda *t: train_tile(architecture, window, *t, ids, negatives, 0.1),
        lambda *t: plain_step(architecture, window, *t, ids, negatives, 0.1),
        tables,
    )


every_architecture = pytest.mark.parametrize(
    "architecture", [native.STRUCTURED_SKIPGRAM, native.SKIPGRAM, native.CBOW, native.CWINDOW]
)


def any_plain_step(architecture, inputs, outputs, ids, negatives):
    if architecture == native.STRUCTURED_SKIPGRAM:
        return reference.skipgram_step(inputs, outputs, ids, negatives, 0.1)
    return plain_step(architecture, 2, inputs, outputs, ids, negatives, 0.1)


@every_architecture
@pytest.mark.parametrize("dim", [*range(1, 130, 8), 300])
@pytest.mark.parametrize("n_negatives", [4, 15])
def test_outputs_in_float16_take_the_same_step(isa, rng, architecture, dim, n_negatives):
    """Each of a row's updates is rounded to 11 bits."""
    n_slots = 1 if architecture in (native.SKIPGRAM, native.CBOW) else 4
    (inputs, outputs), ids, negatives = tile_problem(rng, dim, n_slots, 30, n_negatives)

    def step(inputs, outputs):
        padded = pad_rows(inputs, dim), np.float16(pad_rows(outputs, dim))
        loss = train_tile(architecture, 2, *padded, ids, negatives, 0.1, dim=dim)
        inputs[:], outputs[:] = (table[..., :dim] for table in padded)
        return loss

    assert_same_step(
        step,
        lambda *t: any_plain_step(architecture, *t, ids, negatives),
        (inputs, np.float32(np.float16(outputs))),
        2e-2,
    )


def test_every_float16_is_read_exactly_and_written_back(isa):
    """Word 0 has no input, and so is moved by half of the sum of its targets."""
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    for row in values[np.isfinite(values)].reshape(8, -1):
        inputs, outputs = np.zeros((3, len(row)), np.float32), np.zeros((3, 2, len(row)), "f2")
        outputs[1, 1] = row
        train_tile(native.STRUCTURED_SKIPGRAM, 1, inputs, outputs, [0, 1], [2], 1)
        np.testing.assert_allclose(inputs[0], np.float32(row) / 2, rtol=1e-5)
        assert np.array_equal(outputs[1, 1], row)


@pytest.mark.parametrize("start", [1.5, -1.5])
def test_steps_too_small_for_float16_add_up(isa, start):
    """A target takes 1,000 steps, each a tenth of the gap between two values."""
    inputs, outputs = np.zeros((3, 16), np.float32), np.zeros((3, 2, 16), np.float16)
    inputs[0, 1], outputs[1, 1, 1] = 2**-10, start
    train_tile(native.STRUCTURED_SKIPGRAM, 1, inputs, outputs, [0, 1, -1] * 1000, [2], 0.2)
    assert outputs[1, 1, 1] - start == pytest.approx(100 * 2**-10, rel=0.03)


@every_architecture
@pytest.mark.parametrize("dim", [3, 16, 50])
def test_a_word_trains_as_the_mean_of_its_parts_and_each_takes_its_change(
    isa, rng, architecture, dim
):
    n_slots = 1 if architecture in (native.SKIPGRAM, native.CBOW) else 4
    (_, outputs), ids, negatives = tile_problem(rng, dim, n_slots, 30, 7)
    uses = np.eye(14, 20) + rng.poisson(0.3, (14, 20)) * (np.arange(14) > 2)[:, None]
    weights, limits = uses / uses.sum(axis=1, keepdims=True), rng.choice([0.03, 1], 20)
    limits[:14] = 1
    words, rows = weights.nonzero()
    parts = np.rec.fromarrays([rows, weights[words, rows], limits[rows]], native.PART)

    def step(inputs, outputs):
        padded = [pad_rows(table, dim) for table in (inputs, outputs)]
        sizes = dict.fromkeys(["segment_size", "tile_size", "max_repeats"], len(ids))
        arrays = *padded, context_offsets(2), np.int32(ids)
        model = native.Embedding(
            kernels.isa.isa_rank(), architecture, *arrays, dim=dim, window=2, n_draws=7, **sizes
        )
        model.set_parts(np.asarray(parts), words.searchsorted(np.arange(15)), rate_scale=2)
        loss = model.train_tile(np.int32(negatives), 0.1)
        inputs[:], outputs[:] = (table[..., :dim] for table in padded)
        return loss

    def plain(inputs, outputs):
        before, after = weights @ inputs, weights @ inputs
        loss = any_plain_step(architecture, after, outputs, ids, negatives)
        for is_part, change in zip(uses > 0, after - before, strict=True):
            inputs[is_part] += (
                np.minimum(2, limits[is_part, None] / 0.1) * change if is_part.sum() > 1 else change
            )
        return loss

    assert_same_step(step, plain, (normal(rng, 20, dim), outputs))


@pytest.mark.parametrize("ids", [[], [-1], [3], [3, -1, 4]])
def test_a_tile_with_no_pairs_changes_nothing(isa, rng, ids):
    (inputs, outputs), _, negatives = tile_problem(rng, 16, 2, 0, 3)
    before = inputs.tobytes(), outputs.tobytes()
    assert kernels.skipgram_step(inputs, outputs, ids, negatives, 0.1) == 0
    assert (inputs.tobytes(), outputs.tobytes()) == before


def test_skipgram_step_refuses_what_would_leave_its_arrays(rng):
    (inputs, outputs), ids, negatives = tile_problem(rng, 16, 2, 5, 3)
    for message, arguments in {
        "ids": (inputs, outputs, [14], negatives),
        "negatives must": (inputs, outputs, ids, [-1]),
        "number of negatives": (inputs, outputs, ids, []),
        "outputs": (inputs, outputs[:5], ids, negatives),
        "float32": (np.float64(inputs), outputs, ids, negatives),
    }.items():
        with pytest.raises(ValueError, match=message):
            kernels.skipgram_step(*arguments, 0.1)


@pytest.mark.parametrize("n_words", [1, 2, 7, 5000])
def test_the_alias_table_has_the_distribution_asked_for(rng, n_words):
    weights = rng.pareto(1, n_words) + 0.01
    thresholds, aliases = native.build_alias(weights).T
    kept = thresholds / 2**32
    np.testing.assert_allclose(
        kept + np.bincount(aliases, 1 - kept, n_words), weights / weights.mean(), rtol=1e-5
    )


def test_the_instruction_set_can_be_forced(isa, monkeypatch):
    assert kernels.instruction_set() == kernels.instruction_sets()[kernels.isa.isa_rank()] == isa
    monkeypatch.setenv("FASTSUB_ISA", "mmx")
    with pytest.raises(ValueError, match=r"FASTSUB_ISA.*portable"):
        kernels.instruction_set()
