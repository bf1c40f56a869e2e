"""The settings that follow from the size of the corpus and the length of the run."""

import math
from dataclasses import replace

from fastsub.models.embeddings.settings import ARCHITECTURES, TUNED, Settings

# For a corpus of fewer tokens than each key. More gain little, or overfit.
EPOCHS_IF_SMALL = {500_000: 40, 2_000_000: 20, 8_000_000: 10}
EPOCHS_IF_LARGE = 5
# Between these epochs, a shorter run takes a higher rate, and spends less on frequent words.
SHORTEST_RUN, LONG_RUN = 3, 12
FEWEST_TOKENS_TO_HURRY = 500_000  # a smaller corpus has no uses to spare, and is quick anyway
# Past either of these, a frequent word takes so many steps at once that a higher rate overshoots.
WIDEST_WINDOW, LARGEST_SAMPLE = 10, 0.01
# By a wide window and a low sample. A smaller corpus cannot spare the tokens that they drop.
FEWEST_TOKENS_TO_FAVOUR_RARE_WORDS = 2_000_000


def epochs_for(n_tokens: int) -> int:
    return next((n for size, n in EPOCHS_IF_SMALL.items() if n_tokens < size), EPOCHS_IF_LARGE)


def usual_rate(name: str) -> float:
    return ARCHITECTURES[name].rates[0]


def tuned(settings: Settings, n_tokens: int, is_rate_given: bool) -> Settings:
    """For a new run."""
    architecture, length = settings.architecture, 1.0
    if n_tokens >= FEWEST_TOKENS_TO_HURRY and _bears_hurrying(settings):
        length = min(max(settings.epochs, SHORTEST_RUN) / LONG_RUN, 1)
    usual, highest = architecture.rates
    rate = min(round(usual / math.sqrt(length), 3), highest)
    return replace(
        settings,
        learning_rate=settings.learning_rate if is_rate_given else rate,
        centre_share=length if architecture.thins_centres else 1,
        has_unigram_noise=architecture.suits_unigram_noise,
    )


def tuned_as(settings: Settings, resumed: Settings, is_rate_given: bool) -> Settings:
    """For a run that goes on from a checkpoint."""
    names = TUNED if is_rate_given else (*TUNED, "learning_rate")
    return replace(settings, **{name: getattr(resumed, name) for name in names})


def _bears_hurrying(settings: Settings) -> bool:
    return (
        settings.negative <= settings.architecture.most_negatives_to_hurry
        and settings.window <= WIDEST_WINDOW
        and 0 < settings.sample <= LARGEST_SAMPLE
    )
