"""Label Studio's exports. A task of the full JSON becomes a flat record, as in JSON-MIN and CSV."""

import json
from collections import Counter, defaultdict

from fastsub.io.tables.layout import Key
from fastsub.io.tables.records import Cells, find_field, objects_in

_BOOKKEEPING = (
    *("id", "annotator", "annotation_id", "agreement"),
    *("created_at", "updated_at", "lead_time"),
)


def is_task(cells: Cells) -> bool:
    return isinstance(cells.get("annotations"), list) and isinstance(cells.get("data"), dict)


def flatten_task(task: Cells) -> Cells:
    """Each question gets the answer marked as the truth, or else the commonest; none in a tie."""
    done = [
        annotation
        for annotation in objects_in(task["annotations"])
        if not annotation.get("was_cancelled")
    ]
    counted = [annotation for annotation in done if annotation.get("ground_truth")] or done
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for result in (
        result for annotation in counted for result in objects_in(annotation.get("result"))
    ):
        if isinstance(choices := find_field(result, "value.choices"), list):
            votes[str(result.get("from_name"))][json.dumps(sorted(choices, key=str))] += 1
    cells: Cells = {
        "id": task.get("id"),
        "annotation_id": counted[0].get("id") if counted else None,
    }
    cells |= {f"data.{name}": value for name, value in task["data"].items()}
    for question, answers in votes.items():
        (answer, n_votes), *others = answers.most_common(2)
        cells[question] = None if others and others[0][1] == n_votes else json.loads(answer)
    return cells


def is_export(cells: Cells) -> bool:
    return "annotation_id" in cells and "id" in cells


def may_be_label(column: Key) -> bool:
    return column not in _BOOKKEEPING and not str(column).startswith("data.")
