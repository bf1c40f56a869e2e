"""The parts of a report's page. It is built as a tree, so that users' text can only be text."""

import re
from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element, tostring

from fastsub.evaluation.listing import Listing
from fastsub.evaluation.tally import Mistake

MAX_TOKENS_SHOWN = 2000  # of one mistake
ROWS_SHOWN = 15
RED, BLUE = "214, 69, 44", "42, 111, 201"

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 70rem; margin: 2rem auto; padding: 0 1rem; }
h2 { font-size: 1.25rem; margin: 2.2rem 0 0.2rem; }
p.note { color: #566170; margin: 0 0 0.7rem; }
.scrolls { overflow-x: auto; }
h1 { font-size: 1.7rem; line-height: 1.25; margin-bottom: 0.3rem; overflow-wrap: anywhere; }
#scores { display: flex; flex-wrap: wrap; gap: 0.6rem 2.2rem; margin: 1.4rem 0 0; }
#scores dd { margin: 0; color: #566170; font-size: 13px; }
#scores dt + dd { color: inherit; font-size: 1.4rem; font-weight: 600; line-height: 1.2; }
#verdict { font-size: 1.15rem; background: #f1f4f8; padding: 0.7rem 1rem; border-radius: 6px; }
summary { cursor: pointer; color: #2a6fc9; padding: 0.4rem 0.7rem; }
.pair { display: flex; flex-wrap: wrap; gap: 0 3rem; }
.pair section { flex: 1 1 19rem; min-width: 0; }
.pair #confusions, .pair #matrix { flex: 0 1 auto; }
table { font-size: 14px; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.15rem 0.7rem; text-align: right; border-bottom: 1px solid #e3e7ec;
         white-space: nowrap; vertical-align: top; }
.label { text-align: left; white-space: normal; overflow-wrap: anywhere; min-width: 6rem; }
#matrix th, #matrix td { padding: 0.1rem 0.3rem; font-size: 13px; border: 1px solid #e3e7ec;
                         min-width: 1.1rem; }
#matrix th { font-weight: 500; }
#matrix .label { min-width: 6rem; }
svg { max-width: 100%; font-size: 12px; }
li { margin-bottom: 0.9rem; overflow-wrap: anywhere; }
.text { white-space: pre-wrap; overflow-wrap: anywhere; max-height: 12rem; overflow: auto; }
.text span { border-radius: 3px; }
"""


def as_html(title: str, method: str, sections: Sequence[Element]) -> str:
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    head = node(
        "head",
        node("meta", charset="utf-8"),
        node("meta", http_equiv="Content-Security-Policy", content=policy),
        node("meta", name="viewport", content="width=device-width, initial-scale=1"),
        node("title", title),
        node("style", _STYLE),
    )
    body = node("body", node("h1", title), node("p", method, class_="note", id="method"), *sections)
    page = tostring(node("html", head, body, lang="en"), "unicode", "html")
    return f"<!DOCTYPE html>\n{page}\n"


def node(tag: str, *content: Element | str, **attributes: object) -> Element:
    """In an attribute's name, an underscore is a hyphen, unless it is last."""
    element = Element(tag, {k.rstrip("_").replace("_", "-"): str(v) for k, v in attributes.items()})
    for item in content:
        if not isinstance(item, str):
            element.append(item)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + item
        else:
            element.text = (element.text or "") + item
    return element


def section(name: str, title: str, note: str, content: Element) -> Element:
    scrolling = node("div", content, class_="scrolls")
    return node("section", node("h2", title), node("p", note, class_="note"), scrolling, id=name)


def side_by_side(*sections: Element) -> Element:
    return node("div", *sections, class_="pair")


def score_cards(scores: dict[str, str], intervals: dict[str, str]) -> Element:
    cards = (
        node(
            "div",
            node("dt", name.replace("_", " ")),
            node("dd", value),
            node("dd", intervals[name]),
        )
        for name, value in scores.items()
    )
    return node("dl", *cards, id="scores")


def long_table(listing: Listing, what: str) -> Element:
    """Past its first rows, it is folded away. A few more would not be worth the click."""
    records = listing.records
    if len(records) <= ROWS_SHOWN + 5:
        return table(listing)
    first, rest = (
        listing._replace(records=part) for part in (records[:ROWS_SHOWN], records[ROWS_SHOWN:])
    )
    summary = node("summary", f"The other {len(rest.records):,} {what}")
    return node("div", table(first), node("details", summary, table(rest)))


def table(listing: Listing) -> Element:
    def cell(tag: str, name: str, text: str) -> Element:
        return label_cell(tag, text) if name in listing.text_columns else node(tag, text)

    if not (records := listing.records):
        return node("p", "None.")
    header = node("tr", *(cell("th", name, name.replace("_", " ")) for name in records[0]))
    rows = (
        node("tr", *(cell("td", k, listing.shown(k, v)) for k, v in row.items())) for row in records
    )
    return node("table", node("thead", header), node("tbody", *rows))


def label_cell(tag: str, label: str) -> Element:
    """If it must wrap, it does so between the words of a name such as top_up_failed."""
    first, *others = re.split(r"(?<=[_/])", label)
    pieces = (piece for word in others for piece in (node("wbr"), word))
    return node(tag, node("bdi", first, *pieces), class_="label")


def shade(colour: str, strength: float) -> str:
    return f"background: rgba({colour}, {0.65 * min(1, strength):.2f})"


def bold(text: str) -> Element:
    return node("b", node("bdi", text))


def mistake_list(
    mistakes: Sequence[Mistake],
    verdict: Callable[[Mistake], Sequence[Element | str]],
    push_format: str,
) -> Element:
    """A token is red if its push is positive."""

    def item(mistake: Mistake) -> Element:
        strongest = max((abs(push) for *_, push in mistake.tokens), default=0) or 1
        pieces: list[Element | str] = []
        for space, token, push in mistake.tokens[:MAX_TOKENS_SHOWN]:
            style = shade(RED if push > 0 else BLUE, abs(push) / strongest)
            pieces += [space, node("span", token, style=style, title=format(push, push_format))]
        if (n_more := len(mistake.tokens) - MAX_TOKENS_SHOWN) > 0:
            pieces.append(node("i", f" and {n_more:,} more tokens"))
        return quotation(verdict(mistake), pieces)

    return numbered(list(map(item, mistakes)))


def quotation(verdict: Sequence[Element | str], text: Sequence[Element | str]) -> Element:
    heading = node("div", *verdict, class_="verdict")
    return node("li", heading, node("div", *text, class_="text", dir="auto"))


def numbered(items: Sequence[Element]) -> Element:
    return node("ol", *items) if items else table(Listing([]))
