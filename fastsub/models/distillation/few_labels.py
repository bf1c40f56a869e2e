"""Labels many texts from a few: by our model of those few and, given one, by an encoder."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_matrix

from fastsub.inference.predictor import Predictor
from fastsub.models.distillation.labels import of_probabilities
from fastsub.targets.kind import Labels
from fastsub.targets.links import Link
from fastsub.targets.matrix import Doubles, Floats

# The weights of the two models' logits. Both are calibrated, so one that knows nothing adds little.
ENCODER_WEIGHT, WORDS_WEIGHT = 0.7, 0.45
SELF_WEIGHT = 2.0  # of our model's alone; unsharpened, they would teach it nothing
KERNEL_SHARPNESS, RIDGE = 2.0, 0.7
N_NEIGHBOURS, N_STEPS = 15, 8
SMOOTHING, NEIGHBOURS_SHARE = 0.3, 0.5  # what its neighbours give a text's encoding, and its label
SHARPENING = 1.5  # of the logits, which mixing and propagation have blurred
# Past these, a sample stands in, so that time grows only in step with the texts.
MAX_CENTRES, MAX_CANDIDATES = 2048, 20_000
_ROWS_AT_ONCE = 1024


def guess_labels(
    model: Predictor,
    texts: list[str],
    given: Labels,
    encodings: Floats | None,
    rng: np.random.Generator,
) -> Labels:
    """`model` was fitted to `given`. The encodings are those of its texts, and then of `texts`."""
    outputs = model._head.kind
    link, truth = outputs.link, outputs.encode(given).dense(len(outputs.classes))
    prior = link.prior_logits(truth.sum(axis=0, dtype=float), len(truth))
    words = _logits(link, model.predict_proba(texts)) - prior
    if encodings is None:
        return of_probabilities(outputs, _probabilities(link, prior + SELF_WEIGHT * words))
    points = _unit_rows(encodings - encodings.mean(axis=0))
    neighbours = _neighbours(points, rng)
    points = _unit_rows((1 - SMOOTHING) * points + SMOOTHING * (neighbours @ points))
    scores, left_out = _kernel_ridge(points, truth, rng)
    scale, offset = _calibrate(link, prior, left_out, truth)
    logits = prior + ENCODER_WEIGHT * (scale * scores + offset) + WORDS_WEIGHT * words
    spread = _propagate(neighbours, truth, _probabilities(link, logits))
    sharpened = prior + SHARPENING * (_logits(link, spread) - prior)
    return of_probabilities(outputs, _probabilities(link, sharpened))


def _logits(link: Link, probabilities: Doubles) -> Doubles:
    kept = probabilities.clip(1e-12, 1 - 1e-12)
    return np.asarray(np.log(kept) - link.has_sigmoids * np.log1p(-kept))


def _probabilities(link: Link, logits: Doubles) -> Doubles:
    return link.cross_entropy(logits, np.zeros(logits.shape, np.float32))[1]


def _unit_rows(points: Floats) -> Floats:
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12))


def _in_pieces(points: Floats) -> list[Floats]:
    return np.split(points, range(_ROWS_AT_ONCE, len(points), _ROWS_AT_ONCE))


def _kernel_ridge(
    points: Floats, truth: Floats, rng: np.random.Generator
) -> tuple[Doubles, Doubles]:
    """The scores of the unlabelled points; and of each labelled one, had it been left out."""
    labelled, unlabelled = np.split(points, [len(truth)])
    centres = labelled[rng.permutation(len(labelled))[:MAX_CENTRES]]

    def kernel(rows: Floats) -> Doubles:
        return np.exp(KERNEL_SHARPNESS * (rows @ centres.T - 1), dtype=float)

    values, directions = np.linalg.eigh(kernel(centres))
    basis = directions[:, values > 1e-4] / np.sqrt(values[values > 1e-4])  # Nyström's
    features, centred = kernel(labelled) @ basis, truth - truth.mean(axis=0)
    solver = np.linalg.solve(features.T @ features + RIDGE * np.eye(basis.shape[1]), features.T)
    weights, leverage = solver @ centred, np.einsum("ik,ki->i", features, solver)[:, None]
    left_out = (features @ weights - leverage * centred) / (1 - leverage)
    of_centres = basis @ weights
    return np.vstack([kernel(rows) @ of_centres for rows in _in_pieces(unlabelled)]), left_out


def _calibrate(link: Link, prior: Doubles, scores: Doubles, truth: Floats) -> Doubles:
    """The scale and the offset that make logits of the scores."""
    # Their priors decide where the labels are very few.
    usual, spreads = np.array([5.0, 0.0]), np.array([10.0, 1.0])

    def objective(x: Doubles) -> tuple[float, Doubles]:
        losses, probabilities = link.cross_entropy(prior + x[0] * scores + x[1], truth)
        errors, away = probabilities - truth, (x - usual) / spreads
        gradient = np.array([(errors * scores).sum(), errors.sum()])
        return float(losses.sum() + away @ away / 2), gradient + away / spreads

    return np.asarray(minimize(objective, usual, jac=True, bounds=[(1, None), (None, None)]).x)


def _neighbours(points: Floats, rng: np.random.Generator) -> csr_matrix:
    """The matrix that takes the mean over each point's nearest others."""
    candidates = rng.permutation(len(points))[:MAX_CANDIDATES]
    others, n = points[candidates].T, max(1, min(N_NEIGHBOURS, len(points) // 50))
    nearest: list[NDArray[np.int64]] = []
    for rows in _in_pieces(points):
        numbers = _ROWS_AT_ONCE * len(nearest) + np.arange(len(rows))[:, None]
        distances = np.where(numbers == candidates, np.inf, -rows @ others)
        nearest.append(candidates[distances.argpartition(n - 1, axis=1)[:, :n]])
    columns = np.concatenate(nearest, axis=None)
    entries = np.full(len(columns), 1 / n, np.float32), columns, n * np.arange(len(points) + 1)
    return csr_matrix(entries, (len(points), len(points)))


def _propagate(neighbours: csr_matrix, truth: Floats, guesses: Doubles) -> Doubles:
    """Label propagation, with the labelled points held fixed."""
    start = spread = np.vstack([truth, guesses])
    for _ in range(N_STEPS):
        spread = (1 - NEIGHBOURS_SHARE) * start + NEIGHBOURS_SHARE * (neighbours @ spread)
        spread[: len(truth)] = truth
    return spread[len(truth) :]
