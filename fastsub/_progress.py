"""A progress bar on standard error."""

import sys
from typing import Any

from tqdm import tqdm

SECONDS_BETWEEN_LOG_UPDATES = 30


def progress_bar(verbose: bool, description: str, unit: str, **options: Any) -> "tqdm[Any]":
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(
        desc=description,
        unit=f" {unit}",
        disable=not verbose,
        mininterval=0.2 if is_watched else SECONDS_BETWEEN_LOG_UPDATES,
        maxinterval=SECONDS_BETWEEN_LOG_UPDATES,
        dynamic_ncols=True,
        **options,
    )
