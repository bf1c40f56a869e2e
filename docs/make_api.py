"""Writes api.md from the signatures and the numpydoc docstrings. `make docs` runs it.

It shows no annotations, which each version of Python spells in its own way.
"""

import inspect
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import MagicMock

OPERATORS = ("__call__", "__contains__", "__getitem__", "__iter__", "__len__")
LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises")
OPENING = """# Python API

`make docs` writes this page from the docstrings, so `help(fs.NAME)` says the same.
[Reference](reference.md) has what all the names share: errors, logs and limits."""


class Entry(NamedTuple):
    """`names : kind`, over an indented description. The kind may be left out."""

    names: list[str]
    kind: str
    description: str


def read_docstring(value: Any) -> tuple[str, dict[str, str]]:
    """The opening text, and each section's by its title."""
    text = inspect.cleandoc(value.__doc__ or "")
    opening, *rest = re.split(r"^(\w[\w ]*)\n-{3,}\n", text, flags=re.M)
    return opening.strip(), dict(zip(rest[::2], map(str.rstrip, rest[1::2]), strict=True))


def read_entries(section: str) -> list[Entry]:
    entries = []
    for head, description in re.findall(r"^(\S.*)((?:\n(?: .*|$))*)", section, re.M):
        names, _, kind = head.partition(" : ")
        entries.append(Entry(names.split(", "), kind, " ".join(description.split())))
    return entries


def public_parameters(function: Any) -> list[inspect.Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return [p.replace(annotation=p.empty) for p in parameters if p.name not in ("self", "_", "__")]


def own_bases(kind: type) -> list[type]:
    return [base for base in kind.__mro__ if base.__module__.startswith("fastsub")]


def public_members(kind: type) -> Iterator[tuple[str, type]]:
    """Each method and property, with the class that defines it."""
    owners = {name: base for base in reversed(own_bases(kind)) for name in vars(base)}
    for name in sorted(owners, key=lambda name: (name in OPERATORS, name)):
        # scikit-learn adds the set_*_request methods.
        if name in OPERATORS or not (name.startswith("_") or name.endswith("_request")):
            value = getattr(kind, name)
            if inspect.isroutine(value) or isinstance(value, property):
                yield name, owners[name]


def link(text: str, path: str) -> str:
    return f"[`{text}`](#{path.lower().replace('.', '')})"


def quoted(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


class Page:
    """What classes inherit is shown under the first of them, and the others link to it."""

    def __init__(self) -> None:
        self.contents: list[str] = []
        self.blocks: list[str] = []
        self.homes: dict[tuple[type, str], str] = {}

    def add_module(self, module: ModuleType) -> None:
        title, prefix = module.__name__, f"{module.__name__}.".removeprefix("fastsub.")
        values = {prefix + name: getattr(module, name) for name in module.__all__}
        own = {path: value for path, value in values.items() if not inspect.ismodule(value)}
        links = ", ".join(link(path.removeprefix(prefix), path) for path in own)
        self.contents.append(f"| {link(title, title)} | {links} |")
        self.blocks += [f"## `{title}`", read_docstring(module)[0]]
        for path, value in own.items():
            self.add_name("###", path, value)
            if inspect.isclass(value):
                self.add_members(path, value)
        for submodule in filter(inspect.ismodule, values.values()):
            self.add_module(submodule)

    def add_members(self, path: str, kind: type) -> None:
        homes = {
            name: self.homes.setdefault((owner, name), f"{path}.{name}")
            for name, owner in public_members(kind)
        }
        if homes:
            self.blocks.append(f"**Members:** {', '.join(map(link, homes, homes.values()))}")
        for name, home in homes.items():
            if home == f"{path}.{name}":
                self.add_name("####", home, getattr(kind, name))

    def add_name(self, level: str, path: str, value: Any) -> None:
        opening, sections = read_docstring(value)
        self.blocks.append(f"{level} `{path}`")
        if callable(value) and not path.endswith(OPERATORS):
            parameters = public_parameters(value)
            if parameters or not inspect.isclass(value):
                signature = str(inspect.Signature(parameters)).replace("'", '"')
                self.blocks.append(f"`{path.rpartition('.')[2]}{signature}`")
        self.blocks.append(opening)
        for title, text in sections.items():
            if title in LISTS:
                text = "\n".join(self.items(path, value, title, read_entries(text)))
            self.blocks += [f"**{title}**", f"```text\n{text}\n```" if ">>>" in text else text]

    def items(self, path: str, value: Any, title: str, entries: list[Entry]) -> Iterator[str]:
        repeated: dict[str, list[str]] = {}
        for entry in entries:
            home = path
            if inspect.isclass(value):
                home = self.homes.setdefault((own_bases(value)[-1], repr(entry)), path)
            if home != path:
                repeated.setdefault(home, []).extend(entry.names)
            elif entry.kind:
                yield f"- {quoted(entry.names)} ({entry.kind}): {entry.description}"
            elif title in ("Returns", "Yields"):  # an unnamed result has only its type
                yield f"- {', '.join(entry.names)}: {entry.description}"
            else:
                yield f"- {quoted(entry.names)}: {entry.description}"
        for home, names in repeated.items():
            yield f"- {quoted(names)}: As for {link(home, home)}."

    def __str__(self) -> str:
        contents = "\n".join(["| Module | Names |", "| --- | --- |", *self.contents])
        return "\n\n".join(filter(None, [OPENING, contents, *self.blocks])) + "\n"


def main(path: Path) -> None:
    # Stand-ins for the extras, so that the page needs none. SciPy looks at a loaded torch's Tensor.
    torch = MagicMock(Tensor=type("Tensor", (), {}), nn=MagicMock(Module=object))
    nvidia = "numba", "numba_cuda", "cuda", "cuda.bindings"
    sys.modules.update(dict.fromkeys(nvidia, MagicMock()), torch=torch)
    page = Page()
    for name in ("fastsub", "fastsub.fasttext", "fastsub.torch"):
        page.add_module(import_module(name))
    path.write_text(str(page), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("api.md"))
