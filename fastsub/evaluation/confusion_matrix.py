"""The page's confusion matrix."""

from itertools import chain, islice
from xml.etree.ElementTree import Element

import numpy as np

from fastsub.evaluation import page
from fastsub.evaluation.class_tallies import ClassTally
from fastsub.evaluation.page import node

MAX_CLASSES_SHOWN = 20
_HEADER_CHARACTERS = 80  # more would not fit across the page, so the columns are numbered


def confusion_matrix(tally: ClassTally) -> tuple[str, Element]:
    """Its note, and the table."""
    (hits, _, support), shown = tally.counts, np.flatnonzero(tally.is_used).tolist()
    note = "A row for each true class, and a column for each predicted one."
    if len(shown) > MAX_CLASSES_SHOWN:
        confused = chain.from_iterable(pair for pair, _ in tally.confusions.most_common())
        shown = list(islice(dict.fromkeys(chain(confused, shown)), MAX_CLASSES_SHOWN))
        note += f" Only the {len(shown)} classes of the commonest confusions are shown."
    names = [str(tally.classes[k]) for k in shown]
    are_numbered = sum(2 + len(name) for name in names) > _HEADER_CHARACTERS

    def cell(true: int, given: int) -> Element:
        count = int(hits[true]) if true == given else tally.confusions[true, given]
        if not count:
            return node("td")
        style = page.shade(page.BLUE if true == given else page.RED, (count / support[true]) ** 0.5)
        return node("td", f"{count:,}", style=style)

    header, rows = [node("th") for _ in range(1 + are_numbered)], []
    for number, (true, name) in enumerate(zip(shown, names, strict=True), 1):
        header.append(node("th", node("bdi", str(number) if are_numbered else name), title=name))
        heads = [page.label_cell("th", name)]
        heads += [node("th", str(number))] if are_numbered else []
        rows.append(node("tr", *heads, *(cell(true, given) for given in shown)))
    return note, node("table", node("thead", node("tr", *header)), node("tbody", *rows))
