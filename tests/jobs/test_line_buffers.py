"""Lines and JSON Lines read and written in C, against the same files through Python."""

import json
import logging
import warnings
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from toy import sentiment

import fastsub as fs
from fastsub._native import text as native
from fastsub.inference.head import Head
from fastsub.inference.table import Table
from fastsub.io.results import RowFormat, as_json
from fastsub.io.spans import Spans
from fastsub.io.tables import batches, line_buffers
from fastsub.jobs import route
from fastsub.jobs.annotating import annotate_files
from fastsub.jobs.fields import Number
from fastsub.jobs.filtering import filter_files
from fastsub.jobs.predicting import predict_files
from fastsub.targets.classes import Classes
from fastsub.targets.label_lists import LabelLists
from fastsub.targets.scores import Scores

N_SAMPLED = 3
WORDS = [
    *("positive1", "negative2", "neutral3", " ", " ", "é", "😀", "\u3000", "\x1c", "\ufeff"),
    *('"', "\\", ",", ";", "\t", "\r", "=", "-", "@", "\x01", "\x7f", "}", "/", "x" * 17),
]
texts = st.lists(st.sampled_from(WORDS), max_size=6).map("".join)
strings = st.builds(json.dumps, texts, ensure_ascii=st.booleans())
KEYS = ['"id"', '"text"', '"t\\u0065xt"', '"a"', '"b"', '"a.b"', '"label"', '"top"', '"0"', '"é"']
KEYS += ['"data"', '"meta"', '"annotations"', '"records"', '"probabilities"', '"a.b,text"']
SCALARS = ["null", "true", "false", "0", "-1.5e+3", "12", "NaN", '"\\ud83d positive1"', "1" * 101]
BAD_VALUES = ["01", "1.", "-", "1e", "nul", '"\\x"', '"\\u12"', '"\t"', "[1,]", "[1}", '{"a"}', ""]
# Each of these passes for a record, and holds others.
WRAPPERS = [
    '{"data": [{"text": "positive1"}, {"text": "negative2"}]}',
    '{"meta": {"result_count": 0}}',
    '{"text": {"0": "positive1", "1": "negative2"}}',
    '{"a": {"0": "positive1", "1": "negative2"}}',
    '{"text": "negative2 x", "annotations": [], "data": {"text": "positive1"}}',
    '{"a": {"b": "negative2 x"}, "results": [{"text": "positive1"}]}',
]


def objects(values):
    pairs = st.lists(st.tuples(st.sampled_from(KEYS), values), max_size=3)
    return st.builds(
        lambda pairs, gap: (
            "{" + f"{gap},".join(f"{key}{gap}:{gap}{v}" for key, v in pairs) + gap + "}"
        ),
        pairs,
        st.sampled_from(["", " ", "\t\r"]),
    )


values = st.recursive(
    strings | st.sampled_from(SCALARS),
    lambda inner: objects(inner) | st.lists(inner, max_size=2).map(lambda v: f"[{', '.join(v)}]"),
    max_leaves=4,
)
records = st.one_of(
    strings.map('{{"id": 7, "text": {}}}'.format),
    st.builds(' {{"a": {{"b": {}}}, "text": {}}} '.format, values, strings),
    objects(values),
    st.sampled_from([*WRAPPERS, "", " ", "\x1c"]),
)
bad_records = st.sampled_from(BAD_VALUES).map('{{"text": "a", "id": {}}}'.format) | st.builds(
    lambda record, n: record[:n], records, st.integers(0, 30)
)


def file_of(lines):
    ends = st.sampled_from(["\n", "\n", "\r\n", "\r\r\n", "\n\ufeff"])
    return st.builds(
        lambda parts, last: ("".join(map("".join, parts)) + last).encode(),
        st.lists(st.tuples(lines, ends), max_size=12),
        lines,
    )


OUTPUTS = [{}, {"proba": True}, {"top": 2}, {"top": 3, "threshold": 0.3}, {"threshold": 0.9}]
jobs = st.one_of(
    st.builds(
        lambda output, **options: partial(predict_files, **output, **options),
        st.sampled_from(OUTPUTS),
        output_format=st.sampled_from(["tsv", "csv", "jsonl", "jsonl"]),
        keep_columns=st.booleans(),
        verbatim=st.booleans(),
    ),
    st.sampled_from([{"keep": {"=no": 0.2}}, {"drop": "=no"}]).map(
        lambda rule: partial(filter_files, **rule)
    ),
    st.sampled_from(["new", "label"]).map(
        lambda name: (
            lambda model, *given, **options: annotate_files({name: model}, *given, **options)
        )
    ),
)


@pytest.fixture(scope="module")
def models(classifier):
    plain = classifier.predictor_
    classes = np.array(["=no", 'so, "so"', "é"])
    heads = [
        Head(Classes(classes)),
        Head(Classes(classes, np.array([1.0, 3.0, 0.5]))),
        Head(LabelLists(classes, np.array([0.5, 0.6, 0.7]))),
        Head(LabelLists(np.array(["=no", "b", "c"]), np.array([0.9, 0.9, 0.4]))),
    ]
    return [fs.Predictor._from_parts(plain.tokenizer, plain._table, head) for head in heads]


def outcome(job, model, path, caplog, in_c, **options):
    output = path.with_name("out")
    caplog.clear()
    with (
        warnings.catch_warnings(record=True) as told,
        caplog.at_level(logging.WARNING),
        patch.object(batches, "SAMPLE_ROWS", N_SAMPLED),
        patch.multiple(line_buffers, _FIRST_BUFFER_BYTES=1, _BUFFER_BYTES=150, _SPARE_BYTES=80),
        patch.object(line_buffers, "_LINES_AN_ODD_RUN", 2),
        patch.object(route, "has_fast_path", lambda opened: in_c),
    ):
        warnings.simplefilter("always")
        try:
            result = job(model, path, output, **options), output.read_bytes()
        except ValueError as error:
            result = str(error)
    return result, [str(warning.message) for warning in told], caplog.messages


def check_agree(*arguments, **options):
    plain = outcome(*arguments, False, **options)
    assert outcome(*arguments, True, **options) == plain
    return plain[0]


HEAD = b'{"id": 1, "text": "positive1 a", "a": {"b": "negative2"}}\n' * N_SAMPLED
shared_fixtures = partial(settings, suppress_health_check=list(HealthCheck))


@shared_fixtures(max_examples=400)
@given(
    content=file_of(records) | file_of(records | bad_records),
    job=jobs,
    number=st.integers(0, 3),
    column=st.sampled_from([None, "a.b,text", "text, a.b", "a.b"]),
    skips=st.sampled_from([True, True, False]),
    n_threads=st.integers(1, 2),
)
def test_json_lines_agree(models, write, caplog, content, job, number, column, skips, n_threads):
    options = {"text_column": column, "skip_bad_rows": skips, "n_threads": n_threads}
    path = write(HEAD + content, "in")
    check_agree(job, models[number], path, caplog, format="jsonl", **options)


@shared_fixtures(max_examples=200)
@given(content=file_of(texts), job=jobs, number=st.integers(0, 3), head=st.sampled_from([0, 3]))
def test_lines_agree(models, write, caplog, content, job, number, head):
    path = write(b"a\n" * head + content)
    check_agree(job, models[number], path, caplog, format="lines", n_threads=1)


@pytest.mark.parametrize("keep_columns", [False, True])
@pytest.mark.parametrize("output_format", ["tsv", "csv", "jsonl"])
@pytest.mark.parametrize("form", ["lines", "jsonl"])
def test_scores_agree(classifier, write, caplog, form, output_format, keep_columns):
    plain, head = classifier.predictor_, Head(Scores(np.array([-3e5, 0, 2e-3])))
    model = fs.Predictor._from_parts(plain.tokenizer, plain._table, head)
    records = [{"text": text} for text in sentiment(30)[0]]
    if output_format == "jsonl":
        records[20]["score"] = 1
    path = write("\n".join(map(json.dumps, records)))
    job = partial(predict_files, output_format=output_format, keep_columns=keep_columns)
    _, rows = check_agree(job, model, path, caplog, format=form)
    assert rows.count(b"-") == 30


ODD_LINES = [
    *WRAPPERS,
    *(f'{{"text": "a", "id": {value}}}' for value in [*BAD_VALUES, "1" * 5000]),
    *(f'{{"text": "a", "id": {"[" * depth}{"]" * depth}}}' for depth in (63, 255, 256)),
    '{"text": "positive1", "text": null}',
    '{"a": {"b": "positive1"}, "a": 1}',
    '{"a.b,text": "positive1", "text": "negative2"}',
    '{"text": "a"} x',
    '{"text": 1}',
    json.dumps({f"k{n}": 0 for n in range(16_385)}),
]


@pytest.mark.parametrize("line", ODD_LINES, ids=lambda line: line[:40])
def test_an_odd_record_gets_what_python_makes_of_it(models, write, caplog, line):
    path = write(HEAD * 2 + f"{line}\n".encode() + HEAD, "in.jsonl")
    job = partial(predict_files, proba=True, text_column="a.b,text")
    check_agree(job, models[0], path, caplog)


@pytest.mark.parametrize("form", ["lines", "jsonl"])
@pytest.mark.parametrize(
    "bad", ["80", "c0af", "c3", "e080af", "eda080", "e282", "f08080af", "f4908080", "f09f98", "ff"]
)
def test_bad_utf8_is_refused_with_its_line(models, write, caplog, form, bad):
    path = write(HEAD * 100 + b'{"text": "a", "id": "%s"}\n' % bytes.fromhex(bad) + HEAD)
    assert "line 301: this is not" in check_agree(
        predict_files, models[0], path, caplog, format=form
    )


def test_the_first_bad_row_is_the_one_that_is_named(models, write, caplog):
    path = write(HEAD + b'{"text": 1}\n{cut\n', "in.jsonl")
    assert "line 4: the text is 1" in check_agree(predict_files, models[0], path, caplog)


def test_many_labels_a_text_are_written_alike(classifier, write, caplog, rng):
    plain = classifier.predictor_
    (block,) = plain._table.blocks
    steps = rng.standard_normal((block.n_pooled, 70), np.float32)
    table = Table([replace(block, output_layer=steps)], np.zeros(70, np.float32))
    head = Head(LabelLists(np.arange(70), np.full(70, 0.6)))
    model = fs.Predictor._from_parts(plain.tokenizer, table, head)
    _, rows = check_agree(predict_files, model, write("\n".join(sentiment(300)[0])), caplog)
    assert len(set(rows.splitlines())) > 3


def scan(content, names=()):
    data = np.frombuffer(content + b"\n" * 100, np.uint8)
    length, n_lines = native.cut_lines(data[: len(content)], 10**6)
    return native.Records(native.RecordFormat(names, 1000, 1000, False), data, length, n_lines, 0)


def test_ordinary_records_are_not_left_to_python():
    ordinary = [
        {"id": 2**62, "text": 'é 😀 \n "x" \U0010ffff \ud7ff', "meta": {"a": [1.5e-9, None, True]}},
        {"título": False, "text": None},
        {},
    ]
    lines = [json.dumps(record, ensure_ascii=flag) for record in ordinary for flag in (True, False)]
    found = scan("\r\n\r\n".join(lines).encode(), line_buffers._names("text", []))
    assert (len(found), found.n_missing, found.odd_runs) == (6, 4, [])


ESCAPES = [*'"\\/bfnrt', "u0000", "u00E9", "ud83d", "ude00"]
PIECES = ["u", "x" * 15, "é", "😀", *(f"\\{escape}" for escape in ESCAPES)]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=1))
def test_c_finds_the_very_text_that_python_does(spellings):
    lines = [f'{{"t\\u00edtulo": "{spelling}"}}' for spelling in spellings]
    found = scan("\n".join(lines).encode(), line_buffers._names("título", []))
    data, offsets = native.write_texts(found, 0, False)
    objects = [json.loads(row.tobytes()) for row in np.split(data, offsets[1:])[:-1]]
    assert [each["text"] for each in objects] == [json.loads(line)["título"] for line in lines]


def test_all_but_the_start_of_a_file_goes_through_c(classifier, write, tmp_path):
    path = write(HEAD * 2000, "in.jsonl")
    with patch.object(json, "loads", wraps=json.loads) as loads:
        predict_files(classifier, path, tmp_path / "out")
    assert loads.call_count < 1500
    assert (tmp_path / "out").read_text() == "positive\n" * 6000


def test_buffers_are_cut_at_a_number_of_lines(rng):
    data = rng.choice(np.array([10, 65, 65], np.uint8), 2000)
    ends = np.flatnonzero(data == 10) + 1
    for n_lines in range(1, len(ends)):
        assert native.cut_lines(data, n_lines) == (ends[n_lines - 1], n_lines)


def decoded(spans):
    return [spans.data[i:j].tobytes().decode() for i, j in zip(*spans[1:], strict=True)]


def written(numbers, digits):
    return decoded(Spans.of_texts([""]).before(0, numbers[:, None], digits))


def test_numbers_are_written_as_python_writes_them(rng):
    ties, powers = np.arange(1, 20_000, 2) / 20_000, 2.0 ** -np.arange(1075)
    edges = np.concatenate([ties, powers, 10.0 ** -np.arange(324), np.arange(1, 2**17, 14) / 2**17])
    any_bits = rng.integers(0x4000 << 48, size=30_000).view(float)
    numbers = [edges, np.nextafter(edges, 0), np.nextafter(edges, 2), rng.random(30_000), any_bits]
    column = np.concatenate(numbers)
    assert written(column, native.ALL_DIGITS) == list(map(repr, column.tolist()))
    assert written(column, native.FOUR_PLACES) == list(map("{:.4f}".format, column.tolist()))


@pytest.mark.parametrize(("knots", "n_digits"), [([-1.0, 5], 6), ([1e15, 1e15 + 1], 15)])
def test_scores_are_written_as_python_writes_them(rng, knots, n_digits):
    whole = rng.integers(10 ** (n_digits - 1), 10**n_digits, 3000)
    ties = [float(f"{n}5e{rng.integers(-30, 10)}") for n in [*whole, *[10**n_digits - 1] * 99]]
    edges = np.concatenate([ties, [float(f"1e{n}") for n in range(-323, 152)], np.arange(999)])
    any_bits = rng.integers(0x5F << 56, size=5000).view(float)
    sizes = [edges, np.nextafter(edges, 0), np.nextafter(edges, np.inf), any_bits, rng.random(5000)]
    scores = np.append(np.concatenate(sizes), np.nan)
    scores = np.append(scores, -scores)
    assert Number(Scores(np.array(knots))).digits == n_digits
    normal = np.where(np.abs(scores) < np.finfo(float).tiny, 0.0, scores).tolist()
    values = [float(f"{score:.{n_digits}g}") for score in normal]
    assert written(scores, n_digits) == json.dumps(values)[1:-1].split(", ")


@pytest.mark.parametrize("verbatim", [False, True])
def test_texts_are_written_as_python_writes_them(verbatim):
    characters = [chr(code) for code in range(0x3100) if code != 10]
    lines = [x for c in characters for x in (f"{c}=1", f"a;{c}+1", f"''{c}@")]
    found = scan("\n".join(lines).encode())

    def spelt(separator):
        return decoded(Spans.end_to_end(*native.write_texts(found, separator, verbatim)))

    for mark in ",\t":
        assert spelt(ord(mark)) == list(map(RowFormat(mark, verbatim).text, lines))
    assert spelt(0) == [as_json({"text": line}) for line in lines]
