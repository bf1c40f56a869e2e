"""`help` tells the truth about every public name, and docs/api.md says the same."""

import ast
import inspect
import re
import runpy
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace

import pytest
from toy import run_python, sentences, sentiment, tagged
from treebanks import treebank

import fastsub as fs
from fastsub.models.docstrings import parse

DOCS = Path(__file__).parents[1] / "docs"
api = SimpleNamespace(**runpy.run_path(str(DOCS / "make_api.py")))


def public_names(module):
    prefix = f"{module.__name__}.".removeprefix("fastsub.")
    for name in module.__all__:
        value = getattr(module, name)
        yield prefix + name
        if name == "cuda":  # its names cannot be imported without a GPU or the simulator
            yield from (f"cuda.{member}" for member in value.__all__)
        elif inspect.ismodule(value):
            yield from public_names(value)
        elif inspect.isclass(value):
            yield from (f"{prefix}{name}.{member}" for member, _ in api.public_members(value))


NAMES = [*public_names(fs), *public_names(fs.fasttext)]


def find(name):
    return attrgetter(name)(fs)


def entries(value, section):
    """By name. Several names may share an entry."""
    found = [entry for entry in parse(value).params if entry.args[0] == section]
    return [(name.lstrip("*"), entry) for entry in found for name in entry.arg_name.split(", ")]


def stated_default(name, entry, parameter):
    """An entry with no type stands for that of the name it refers to, in the nearest scope."""
    if entry.default:
        return ast.literal_eval(entry.default)
    if entry.type_name:
        return None if entry.is_optional else inspect.Parameter.empty
    referred = re.match(r"As for `(?:fastsub\.)?([\w.]+)`", entry.description)
    assert referred, f'{name}: {parameter} needs a type, or "As for `another_name`"'
    scopes = name.split(".")
    nearby = (".".join([*scopes[:n], referred[1]]) for n in range(len(scopes), -1, -1))
    other = next((path for path in nearby if path in NAMES and path != name), None)
    assert other, f"{name} refers to {referred[1]}, which is not public"
    found = dict(entries(find(other), "param")).get(parameter)
    assert found, f"{name} refers to {other}, which does not document {parameter}"
    return stated_default(other, found, parameter)


def check_docstring(name):
    value = find(name)
    docstring = parse(value)
    assert docstring.short_description, f"{name} has no summary"
    if not callable(value):  # a module or a property
        return
    for entry in docstring.params:
        assert entry.description, f"{name}: {entry.arg_name} needs an indented description"
    stated = entries(value, "param")
    defaults = {parameter.name: parameter.default for parameter in api.public_parameters(value)}
    assert sorted(key for key, _ in stated) == sorted(defaults), name
    assert {key: stated_default(name, entry, key) for key, entry in stated} == defaults
    if not inspect.isclass(value):
        has_result = inspect.signature(value).return_annotation is not None
        assert bool(docstring.many_returns) == has_result, name


@pytest.mark.parametrize("name", NAMES)
def test_a_docstring_has_the_parameters_their_defaults_and_the_result(name, request):
    if name.startswith("cuda."):
        request.getfixturevalue("simulated")
    check_docstring(name)


def test_the_docstrings_of_the_torch_layer_have_them_too():
    pytest.importorskip("torch", reason="needs the torch extra")
    for name in public_names(fs.torch):
        check_docstring(name)


def small_fit(kind, vectors):
    if kind is fs.Predictor:
        return small_fit(fs.LogLinearClassifier, vectors).predictor_
    if kind in (fs.StructuredSkipGram, fs.SkipGram, fs.CBOW, fs.CWindow):
        return kind(8, epochs=1, random_state=0).fit(sentences(200))
    if kind in (fs.EmbeddingMapper, fs.NeighbourMapper):
        quick = {"max_iter": 2} if kind is fs.EmbeddingMapper else {}
        return kind(**quick, random_state=0).fit(vectors.matrix, vectors.matrix + 1)
    if kind in (fs.DependencyParser, fs.TreeLSTMClassifier):
        pytest.importorskip("torch", reason="needs the torch extra")
        model, parses = kind(vectors, epochs=1, random_state=0), treebank(20)
        trees = [fs.io.Tree(p.words, {(0, len(p)): i % 2}) for i, p in enumerate(parses)]
        return model.fit(parses) if kind is fs.DependencyParser else model.fit(parses, trees)
    if kind is fs.TextRegressor:
        return kind(vectors, random_state=0).fit(sentiment(60)[0], range(60))
    data = tagged(20) if kind is fs.WindowTagger else sentiment(60)
    return kind(vectors, random_state=0).fit(*data)


@pytest.mark.parametrize(
    "name", ["Predictor", *(name.removesuffix(".fit") for name in NAMES if name.endswith(".fit"))]
)
def test_the_documented_fitted_attributes_are_those_that_a_fit_sets(name, vectors):
    model = small_fit(find(name), vectors)
    documented = set(dict(entries(type(model), "attribute")))
    fitted = {key for key in vars(model) if key.endswith("_") and not key.startswith("_")}
    assert fitted
    assert fitted - documented == set()
    assert {key for key in documented if not hasattr(model, key)} == set()


@pytest.mark.process
def test_the_page_is_what_the_docstrings_give(tmp_path):
    program = "import runpy; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    run_python(program, DOCS / "make_api.py", tmp_path / "api.md")
    fresh, committed = ((folder / "api.md").read_text("utf-8") for folder in (tmp_path, DOCS))
    assert fresh.splitlines() == committed.splitlines(), "run `make docs`"


def test_the_page_has_every_public_name_and_an_inherited_method_once():
    page = (DOCS / "api.md").read_text("utf-8")
    found = re.findall(r"^#{2,3} `(?:fastsub\.)?(.*)`", page, re.M)
    for part in page.split("\n### `")[1:]:
        members = re.findall(r"`(\w+)`", "".join(re.findall(r"^\*\*Members.*", part, re.M)))
        found += [f"{part.partition('`')[0]}.{member}" for member in members]
    modules = {"fastsub", "fasttext"}
    assert {name for name in found if not name.startswith("torch")} == modules | {*NAMES}
    assert page.count(parse(fs.SkipGram.partial_fit).short_description) == 1
