"""Columns that can be read, but that nobody can have meant to train on."""

from fastsub.io.labelled import LabelledTexts
from fastsub.io.tables.classes import check_no_scores


def check_learnable(found: LabelledTexts) -> None:
    if isinstance(found.labels[0], (list, dict)):
        return
    classes, column = list(dict.fromkeys(found.labels)), f"{found.files[0].label_columns[0]!r:.40}"
    if not found.has_scores:
        check_no_scores(classes, column, found.remarks, for_training=True)
    elif len(classes) == 1:
        problem = f"every score in the column {column} is {found.labels[0]:g}"
        raise found.remarks.error(f"{problem}, so there is nothing to learn")
