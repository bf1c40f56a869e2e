"""Telling how a long job goes: a bar on standard error, and the logger "fastsub"."""

import logging
import sys
from typing import Any

from tqdm import tqdm

SECONDS_BETWEEN_LOG_UPDATES = 30

log = logging.getLogger("fastsub")


class _WholeLines:
    """In a file, a bar that redrew itself would make one endless line."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)


def progress_bar(verbose: bool, description: str, unit: str, **options: Any) -> "tqdm[Any]":
    options |= {"desc": description, "unit": f" {unit}", "disable": not (verbose and sys.stderr)}
    if verbose and "ipykernel" in sys.modules:
        from tqdm import auto  # slow to import

        return auto.tqdm(**options)
    if sys.stderr and sys.stderr.isatty():
        return tqdm(mininterval=0.2, dynamic_ncols=True, **options)
    options |= dict.fromkeys(["mininterval", "maxinterval"], SECONDS_BETWEEN_LOG_UPDATES)
    return tqdm(file=_WholeLines(), ascii=True, position=0, **options)


def log_epoch(epoch: int, n_epochs: int, loss: float) -> None:
    log.info("epoch %d of %d: loss %.4f", epoch, n_epochs, loss)


def count_epoch(bar: "tqdm[Any]", epoch: int, n_epochs: int, loss: float) -> None:
    log_epoch(epoch, n_epochs, loss)
    bar.set_postfix_str(f"loss {loss:.4f}", refresh=False)
    bar.update()
