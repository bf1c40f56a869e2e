"""A fuzz target for saved files.

Random bytes seldom get past safetensors, so an input is a list of edits to one of the pinned files:
to a value in its description, to an array, or to its raw bytes. Checksums are taken after the
first two kinds of edit, which would otherwise reach nothing behind them.
"""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save

import fastsub as fs
from fastsub.io.checksums import CHECKSUM_KEYS, checksum, seal

FILES = sorted((Path(__file__).parents[1] / "saved").glob("*.safetensors"))
FILES.remove(FILES[0].with_name("answers-1.safetensors"))  # `load` does not open that kind
SEEDS = [bytes([file, edit, 1, 2, 3, 4]) for file in range(len(FILES)) for edit in range(6)]

_TEXTS = ["best day not win :-) @a", "don't go", ""] * 2
_VALUES = [
    *(None, True, False, 0, 1, 2, 3, -1, 17, 4096, 2**31, 2**63, 10**400, 0.5, 1e300, float("nan")),
    *("", "a", "\ud800", "tweet", "whitespace", "sum", "all", "cbow", "cwindow", "both", "cube"),
    *("words", "terms", "char n-grams", "fasttext", "mean", "unit length", "window"),
    *("corpus", "vectors", "classifier", "tagger", "mapper", "parser", "embedding model"),
    *([], [0], [[]], [1, "a"], ["a", "a"], [0, 0], [1, 2, 3], {}, {"a": 1}),
]


@cache
def _parts(path):
    with safe_open(path, "numpy") as file:
        return file.metadata()["fastsub"], load_file(path)


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from _places(value[key])


def _edit_description(description, removes, which, how):
    if places := list(_places(description)):
        holder, key = places[which % len(places)]
        holder[key] = json.loads(json.dumps(_VALUES[how % len(_VALUES)]))
        if removes:
            del holder[key]


def _edit_array(arrays, kind, which, place, how):
    name = sorted(arrays)[which % len(arrays)]
    array = arrays[name] = arrays[name].copy()
    if kind == 2 and array.size:
        array.reshape(-1).view(np.uint8)[place % array.nbytes] = how
    elif kind == 3:
        shape = list(array.shape)
        shape[how % len(shape)] = place % 70
        arrays[name] = np.resize(array, shape)
    elif kind == 4 and array.size:
        array.flat[place % array.size :: 1 + how] = np.array(how - 128).astype(array.dtype)


def damaged(edits):
    """The bytes of the file that the edits make."""
    text, arrays = _parts(FILES[edits[0] % len(FILES)] if edits else FILES[0])
    description, arrays, raw = json.loads(text), dict(arrays), []
    had_checksums = [description.pop(key) for key in CHECKSUM_KEYS if key in description]
    for start in range(1, min(len(edits) - 4, 40), 5):
        kind, which, high, low, how = edits[start] % 6, *edits[start + 1 : start + 5]
        if kind < 2:
            _edit_description(description, kind, which, how)
        elif kind < 5:
            _edit_array(arrays, kind, which, 256 * high + low, how)
        else:
            raw.append((256 * high + low, how))
    text = json.dumps(description)
    if had_checksums or edits[:1] >= b"\x80":  # any kind of file may be a new one
        text = seal(description, {name: checksum([array]) for name, array in arrays.items()})
    content = bytearray(save(arrays, {"fastsub": text}))
    for place, value in raw:
        content[place % len(content)] = value
    return bytes(content)


def use(path):
    """Opens a file, and runs what it holds through the C code that would read it."""
    loaded = fs.load(path)
    if isinstance(loaded, fs.Predictor):
        loaded.predict(_TEXTS), loaded.explain(_TEXTS[0]), loaded.top_words(2)
        loaded.compress(None).predict(_TEXTS)
        if loaded._head.kind.has_classes:
            loaded.predict_top(_TEXTS, 2)
        with suppress(ValueError):  # it may not go so small
            loaded.compress(6000).predict(_TEXTS)
    elif isinstance(loaded, fs.Corpus):
        fs.StructuredSkipGram(2, min_count=1, sample=0, epochs=1, n_threads=1).fit(loaded)
    elif isinstance(loaded, fs.WordVectors):
        loaded.most_similar(loaded.matrix[0]), "best" in loaded, loaded.embed(_TEXTS)
    elif hasattr(loaded, "partial_fit"):
        if loaded.epochs < 20 and path.read_bytes().count(b"position"):
            corpus = FILES[0].with_name("corpus-1.safetensors")
            loaded.set_params(n_threads=1).fit(corpus, checkpoint=path, resume=True)
        loaded.set_params(epochs=1, n_threads=1).partial_fit(_TEXTS)
    elif isinstance(loaded, fs.WindowTagger):
        loaded.tag(_TEXTS)
    elif hasattr(loaded, "transform"):
        loaded.transform(np.ones((1, 3)))
    loaded.save(path.with_name("out"))


def saved(path):
    path.write_bytes(damaged(path.read_bytes()))
    use(path)
