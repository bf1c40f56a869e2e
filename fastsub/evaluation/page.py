"""The parts of a report's page. It is built as a tree, so that users' text can only be text."""

from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element, tostring

from fastsub.evaluation.listing import Listing
from fastsub.evaluation.tally import Mistake

MAX_TOKENS_SHOWN = 2000  # of one mistake
RED, BLUE = "214, 69, 44", "42, 111, 201"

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


def as_html(title: str, sections: Sequence[Element]) -> str:
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    head = node(
        "head",
        node("meta", charset="utf-8"),
        node("meta", http_equiv="Content-Security-Policy", content=policy),
        node("meta", name="viewport", content="width=device-width, initial-scale=1"),
        node("title", title),
        node("style", _STYLE),
    )
    body = node("body", node("h1", title), *sections)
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
    scrolling = node("div", content, class_="scrolls" if content.tag == "table" else "")
    return node("section", node("h2", title), node("p", note, class_="note"), scrolling, id=name)


def pair(*sections: Element) -> Element:
    return node("div", *sections, class_="pair")


def score_row(scores: dict[str, float], float_format: str) -> Element:
    return node("div", table(Listing([scores], (), float_format)), id="scores", class_="scrolls")


def table(listing: Listing) -> Element:
    def cell(tag: str, name: str, text: str) -> Element:
        return node(tag, text, class_="label" if name in listing.text_columns else "")

    if not (records := listing.records):
        return node("p", "None.")
    header = node("tr", *(cell("th", name, name.replace("_", " ")) for name in records[0]))
    rows = (
        node("tr", *(cell("td", k, listing.shown(k, v)) for k, v in row.items())) for row in records
    )
    return node("table", node("thead", header), node("tbody", *rows))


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
        heading = node("div", *verdict(mistake), class_="verdict")
        return node("li", heading, node("div", *pieces, class_="text", dir="auto"))

    return node("ol", *map(item, mistakes)) if mistakes else table(Listing([]))
