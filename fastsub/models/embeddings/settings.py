"""What decides the result of a training run, checked once."""

import math
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from fastsub._checks import check_integer, check_number
from fastsub._limits import MAX_EPOCHS, MAX_LEARNING_RATE, MAX_NEGATIVE, MAX_TRAINED_DIM, MAX_WINDOW
from fastsub._native import kernels as native
from fastsub.text.subwords import check_lengths


class Architecture(NamedTuple):
    code: int
    is_structured: bool  # has an output matrix for each position in the window
    tile_size: int  # tokens that share their negatives
    clip_at: tuple[float, float]  # on an input and on a negative; past them, the rate is cut
    rates: tuple[float, float]  # word2vec's, which suits a long run, and the most for a short one
    min_draws: int = 1  # with fewer negatives than this, more are drawn, and each weighs less
    segment_size: int = 4096  # ids that a thread takes at once
    group_size: int = 1  # uses of a word, from anywhere in a segment, that share one row of scores
    allows_bf16: bool = False  # its products are large enough to repay packing them as bfloat16
    starts_at_odds: bool = False
    part_rate_scale: float = 1  # with sub-words, the inputs' learning rate over the outputs'
    noise_power: float = 0.75  # negatives are drawn by count to this power, as in word2vec
    suits_unigram_noise: bool = False
    thins_centres: bool = False
    most_negatives_to_hurry: int = 25  # more make the odds steeper, so a higher rate overshoots


ARCHITECTURES = {
    "structured-skipgram": Architecture(
        native.STRUCTURED_SKIPGRAM,
        is_structured=True,
        tile_size=64,
        clip_at=(0.125, 0.25),
        rates=(0.025, 0.05),
        segment_size=8192,
        group_size=4,
        allows_bf16=True,
        starts_at_odds=True,
        suits_unigram_noise=True,
        thins_centres=True,
    ),
    "skipgram": Architecture(
        native.SKIPGRAM,
        is_structured=False,
        tile_size=24,
        min_draws=25,
        clip_at=(1, 1),
        rates=(0.025, 0.05),
        thins_centres=True,
    ),
    "cbow": Architecture(
        native.CBOW,
        is_structured=False,
        tile_size=20,
        min_draws=10,
        clip_at=(0.25, 0.25),
        rates=(0.05, 0.075),
        most_negatives_to_hurry=10,
        starts_at_odds=True,
    ),
    "cwindow": Architecture(
        native.CWINDOW,
        is_structured=True,
        tile_size=15,
        min_draws=10,
        clip_at=(0.5, 0.5),
        rates=(0.05, 0.05),
    ),
}
# What sub-words change. Small tiles and fastText's flatter noise suit rare words.
WITH_SUBWORDS: dict[str, dict[str, Any]] = {
    "structured-skipgram": {"part_rate_scale": 2},
    "skipgram": {
        "part_rate_scale": 3,
        "noise_power": 0.5,
        "tile_size": 8,
        "min_draws": 20,
        "rates": (0.025, 0.025),
        "thins_centres": False,
    },
}
ENOUGH_DRAWS = 15  # for a slot: its scores then fill one vector of 16


@dataclass(frozen=True)
class Settings:
    name: str
    dim: int
    window: int
    negative: int
    epochs: int
    learning_rate: float
    sample: float
    min_count: int
    subwords: tuple[int, int] | None = None
    # No model has these as parameters. Their defaults are word2vec's ways, as in older files.
    centre_share: float = 1  # of `sample`, which thins out the words whose context is predicted
    has_unigram_noise: bool = False  # a word is a negative about as often as it is predicted

    def __post_init__(self) -> None:
        # Storing the checked values turns NumPy's numbers into ones that JSON can hold.
        vars(self).update(
            dim=check_integer("dim", self.dim, 1, MAX_TRAINED_DIM),
            window=check_integer("window", self.window, 1, MAX_WINDOW),
            negative=check_integer("negative", self.negative, 1, MAX_NEGATIVE),
            epochs=check_integer("epochs", self.epochs, 1, MAX_EPOCHS),
            learning_rate=check_number("learning_rate", self.learning_rate),
            sample=check_number("sample", self.sample, allow_zero=True),
            min_count=check_integer("min_count", self.min_count, 0),
            subwords=None if self.subwords is None else check_lengths(self.subwords),
            centre_share=min(1, check_number("centre_share", self.centre_share)),
            has_unigram_noise=bool(self.has_unigram_noise),
        )
        if self.learning_rate > MAX_LEARNING_RATE:
            raise ValueError(
                f"learning_rate={self.learning_rate:g} is too high; try a lower one, like 0.025"
            )

    @property
    def architecture(self) -> Architecture:
        changes = WITH_SUBWORDS.get(self.name, {}) if self.subwords else {}
        return ARCHITECTURES[self.name]._replace(**changes)

    @property
    def n_draws(self) -> int:
        """Negatives drawn for each batch of a tile, and weighted to stand for `negative`."""
        if self.architecture.code == native.STRUCTURED_SKIPGRAM:  # its slots' errors average out
            return min(self.negative, max(ENOUGH_DRAWS, self.negative // 2))
        return max(self.negative, self.architecture.min_draws)

    @property
    def first_score(self) -> float:
        """The log odds that a word is no negative. Started at 0, as in word2vec, each
        output row would spend its first updates on learning them, and a rare word has few."""
        return -math.log(self.negative) if self.architecture.starts_at_odds else 0

    @property
    def n_slots(self) -> int:
        """Output rows for each word."""
        return 2 * self.window if self.architecture.is_structured else 1

    @property
    def matrix_shape(self) -> tuple[Any, ...]:
        """All that the matrices' sizes depend on, but for the words."""
        return self.dim, self.n_slots, self.subwords


TUNED = "centre_share", "has_unigram_noise"
PARAMETERS = [field.name for field in fields(Settings) if field.name not in ("name", *TUNED)]
