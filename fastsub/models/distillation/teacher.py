"""What every teacher does, and the loop that asks one about many texts."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._progress import progress_bar
from fastsub.models.distillation.store import AnswerStore
from fastsub.targets.kind import ClassWeight, Kind, Labels


class SlowModel(ABC):
    """A teacher or an encoder. An answer is bytes, so that one store serves them all."""

    batch_size = 1024

    def identity(self) -> str | None:
        """All that its answers depend on, if that can be known."""
        return None

    def batches(self, texts: list[str]) -> Iterator[list[str]]:
        """Each text is in one, in any order."""
        size = self.batch_size
        return (texts[start : start + size] for start in range(0, len(texts), size))

    @abstractmethod
    def answer(self, batch: list[str]) -> list[bytes]: ...

    def check_so_far(self, answers: Sequence[bytes]) -> None:  # noqa: B027
        """Sees each answer once it is stored, and may stop the asking."""

    def remark_on(self, answers: Sequence[bytes]) -> None:  # noqa: B027
        """Tells the user whatever they should know of these."""


class Teacher(SlowModel):
    kind: type[Kind] | None = None  # of its labels, if that is known before it answers
    classes: list[Any] | None = None  # likewise
    class_weight: ClassWeight = None  # with which a student chooses as it does

    @abstractmethod
    def labels(self, answers: Sequence[bytes]) -> Labels: ...

    def choices(self, answers: Sequence[bytes]) -> Labels | None:
        """What it answered, if that may not be the likeliest of its `labels`."""
        return None


def ask(teacher: SlowModel, texts: list[str], store: AnswerStore, verbose: bool) -> list[bytes]:
    """Only about the texts that the store lacks, and once for each."""
    distinct = dict.fromkeys(texts)
    wanted = [text for text in distinct if text not in store]
    counts = {"total": len(distinct), "initial": len(distinct) - len(wanted)}
    teacher.check_so_far([store[text] for text in distinct if text in store])
    try:
        with progress_bar(verbose, "teacher", "texts", **counts) as bar:
            for batch in teacher.batches(wanted):
                store.add(batch, answers := teacher.answer(batch))
                teacher.check_so_far(answers)
                bar.update(len(batch))
    finally:
        store.write()
    return [store[text] for text in texts]


def pack_rows(rows: NDArray[Any], batch: list[str]) -> list[bytes]:
    """The answers of a teacher that gives each text the same count of numbers."""
    if not (is_good := np.isfinite(rows).all(axis=1)).all():
        text = batch[int(is_good.argmin())]
        raise ValueError(f"the teacher's answer to {text!r:.60} has a NaN or an infinity")
    return [row.tobytes() for row in rows.astype("<f4")]


def unpack_rows(answers: Sequence[bytes]) -> NDArray[np.float32]:
    return np.frombuffer(b"".join(answers), "<f4").reshape(len(answers), -1)
