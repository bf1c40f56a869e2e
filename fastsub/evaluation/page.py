"""A report as one HTML page. It is built as a tree, so that users' text can only ever be text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np

from fastsub.evaluation.tally import DetailedTally, Mistake

MAX_MATRIX_CLASSES = 100
MAX_TOKENS_SHOWN = 2000  # of one mistake

Records = Sequence[Mapping[str, Any]]

_RED, _BLUE = "214, 69, 44", "42, 111, 201"
_SIDE, _MARGIN = 280, 46  # of a chart, in pixels
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin: 2.2rem 0 0.2rem; }
p.note { color: #566170; margin: 0 0 0.7rem; }
.scrolls { overflow: auto; max-height: 46rem; }
.pair { display: flex; flex-wrap: wrap; gap: 0 3rem; }
.pair section { flex: 1 1 20rem; min-width: 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.15rem 0.7rem; text-align: right; border-bottom: 1px solid #e3e7ec; }
.label { text-align: left; overflow-wrap: anywhere; }
#matrix th, #matrix td { padding: 0.1rem 0.4rem; font-size: 13px; border: 1px solid #e3e7ec; }
#matrix th { white-space: nowrap; max-width: 16rem; max-height: 12rem; overflow: hidden; }
#matrix thead th { vertical-align: bottom; }
#matrix thead bdi { writing-mode: vertical-rl; max-height: 12rem; }
svg { max-width: 100%; font-size: 12px; }
li { margin-bottom: 0.9rem; }
.text { white-space: pre-wrap; overflow-wrap: anywhere; max-height: 12rem; overflow: auto; }
.text span { border-radius: 3px; }
"""


def draw_page(
    tally: DetailedTally,
    scores: Mapping[str, float],
    classes: Records,
    confusions: Records,
    calibration: Records,
    coverage: Records,
) -> str:
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    head = _node(
        "head",
        _node("meta", charset="utf-8"),
        _node("meta", http_equiv="Content-Security-Policy", content=policy),
        _node("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _node("title", "Classifier report"),
        _node("style", _STYLE),
    )
    of_what = "every label of every text" if tally.is_multilabel else "each text's likeliest class"
    body = _node(
        "body",
        _node("h1", "Classifier report"),
        _node("div", _table([scores]), id="scores", class_="scrolls"),
        _pair(
            _section("classes", "By class", "Support is how many texts have it.", _table(classes)),
            _section(
                "confusions", "Commonest confusions", _confusion_note(tally), _table(confusions)
            ),
        ),
        _section("matrix", "Confusion matrix", *_matrix(tally)),
        _pair(
            _section(
                "calibration",
                "Calibration",
                f"For {of_what}. On the diagonal, a probability means what it says.",
                _chart(calibration, "probability", "share", "share that came true", True),
            ),
            _section(
                "coverage",
                "Accuracy by share answered",
                "If only the surest texts are answered. A point's tip has its threshold.",
                _chart(coverage, "answered", "accuracy", "accuracy", False),
            ),
        ),
        _section(
            "mistakes",
            "Most confident mistakes",
            "Red tokens pushed towards the mistake, and blue ones against it.",
            _node("ol", *map(_mistake, tally.mistakes)) if tally.mistakes else _table([]),
        ),
    )
    page = tostring(_node("html", head, body, lang="en"), "unicode", "html")
    return f"<!DOCTYPE html>\n{page}\n"


def _node(tag: str, *content: Element | str, **attributes: object) -> Element:
    """In an attribute's name, an underscore is a hyphen, unless it is last."""
    node = Element(tag, {k.rstrip("_").replace("_", "-"): str(v) for k, v in attributes.items()})
    for item in content:
        if not isinstance(item, str):
            node.append(item)
        elif len(node):
            node[-1].tail = (node[-1].tail or "") + item
        else:
            node.text = (node.text or "") + item
    return node


def _section(name: str, title: str, note: str, content: Element) -> Element:
    scrolling = _node("div", content, class_="scrolls" if content.tag == "table" else "")
    return _node("section", _node("h2", title), _node("p", note, class_="note"), scrolling, id=name)


def _pair(*sections: Element) -> Element:
    return _node("div", *sections, class_="pair")


def _confusion_note(tally: DetailedTally) -> str:
    if tally.is_multilabel:
        return "A label that a text missed, and one that it wrongly got."
    return "A text's class, and the one that it was given."


def _shown(value: Any) -> str:
    return f"{value:.3f}" if isinstance(value, float) else f"{value:,}"


def _table(records: Records) -> Element:
    def cell(tag: str, name: str, text: str) -> Element:
        return _node(tag, text, class_="label" if name in labels else "")

    if not records:
        return _node("p", "None.")
    labels = "label", "true", "predicted"
    header = _node("tr", *(cell("th", name, name.replace("_", " ")) for name in records[0]))
    rows = (
        _node("tr", *(cell("td", k, str(v) if k in labels else _shown(v)) for k, v in row.items()))
        for row in records
    )
    return _node("table", _node("thead", header), _node("tbody", *rows))


def _matrix(tally: DetailedTally) -> tuple[str, Element]:
    hits, predicted, support = tally.counts
    errors = support + predicted - 2 * hits
    shown = np.sort(np.argsort(-errors, kind="stable")[:MAX_MATRIX_CLASSES]).tolist()
    note = "A row for each true class, and a column for each predicted one."
    if len(shown) < len(errors):
        note += f" Only the {len(shown)} classes with the most errors are shown."

    def cell(true: int, given: int) -> Element:
        count = int(hits[true]) if true == given else tally.confusions[true, given]
        if not count:
            return _node("td")
        shade = _shade(_BLUE if true == given else _RED, (count / support[true]) ** 0.5)
        return _node("td", f"{count:,}", style=shade)

    def name(k: int, **attributes: str) -> Element:
        return _node(
            "th", _node("bdi", str(tally.classes[k])), title=tally.classes[k], **attributes
        )

    header = _node("tr", _node("th"), *map(name, shown))
    rows = (_node("tr", name(k, class_="label"), *(cell(k, j) for j in shown)) for k in shown)
    return note, _node("table", _node("thead", header), _node("tbody", *rows))


def _shade(colour: str, strength: float) -> str:
    return f"background: rgba({colour}, {0.65 * min(1, strength):.2f})"


def _chart(records: Records, x: str, y: str, y_title: str, has_diagonal: bool) -> Element:
    """Both axes run from 0 to 1."""

    def at(across: float, up: float) -> tuple[float, float]:
        return round(_MARGIN + _SIDE * across, 1), round(10 + _SIDE * (1 - up), 1)

    def line(points: Iterable[tuple[float, float]], stroke: str, **more: object) -> Element:
        places = " ".join("{},{}".format(*at(*point)) for point in points)
        return _node("polyline", points=places, fill="none", stroke=stroke, **more)

    def text(words: str, across: float, up: float, turn: int = 0) -> Element:
        place = "translate({},{}) rotate({})".format(*at(across, up), turn)
        return _node("text", words, transform=place, text_anchor="middle")

    marks = [text(x, 0.5, -0.13), text(y_title, -0.12, 0.5, -90)]
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        marks += [line([(tick, 0), (tick, 1)], "#e3e7ec"), line([(0, tick), (1, tick)], "#e3e7ec")]
        marks += [text(str(tick), tick, -0.06), text(str(tick), -0.05, tick - 0.015)]
    if has_diagonal:
        marks.append(line([(0, 0), (1, 1)], "#566170", stroke_dasharray=4))
    marks.append(line([(row[x], row[y]) for row in records], f"rgb({_BLUE})", stroke_width=2))
    for row in records:
        tip = _node("title", ", ".join(f"{name} {_shown(value)}" for name, value in row.items()))
        across, up = at(row[x], row[y])
        marks.append(_node("circle", tip, cx=across, cy=up, r=3, fill=f"rgb({_BLUE})"))
    size = _SIDE + _MARGIN + 10
    box = {"viewBox": f"0 0 {size} {size}", "width": size}
    return _node("svg", *marks, role="img", aria_label=f"{y_title} by {x}", **box)


def _mistake(mistake: Mistake) -> Element:
    def names(labels: list[Any]) -> Element:
        return _node("b", _node("bdi", ", ".join(map(str, labels)) or "no label"))

    strongest = max((abs(push) for *_, push in mistake.tokens), default=0) or 1
    pieces: list[Element | str] = []
    for space, token, push in mistake.tokens[:MAX_TOKENS_SHOWN]:
        shade = _shade(_RED if push > 0 else _BLUE, abs(push) / strongest)
        pieces += [space, _node("span", token, style=shade, title=f"{push:+.2f}")]
    if (n_more := len(mistake.tokens) - MAX_TOKENS_SHOWN) > 0:
        pieces.append(_node("i", f" and {n_more:,} more tokens"))
    verdict = names(mistake.true), ", taken for ", names(mistake.predicted)
    heading = _node("div", *verdict, f" ({mistake.certainty:.1%} sure)", class_="verdict")
    return _node("li", heading, _node("div", *pieces, class_="text", dir="auto"))
