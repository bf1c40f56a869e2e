"""`fastsub filter`: whole records, unchanged, over many shards and reruns."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from toy import COMMAND, python_command, sentiment
from xopen import xopen

import fastsub as fs
from fastsub.cli import main
from fastsub.jobs.filtering import filter_files

GOOD, BAD = "positive1 positive2", "negative1 negative2"
RECORDS = f'{{"text":"{GOOD}"}}\n{{"text":"{BAD}"}}\n'
KEPT = f'{{"text":"{GOOD}"}}\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, classifier):
    monkeypatch.chdir(tmp_path)
    classifier.save("model")


def save(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    with xopen(name, "wb", threads=0) as file:
        file.write(content.encode())


def read(name):
    with xopen(name, "rb", threads=0) as file:
        return file.read().decode()


def counts(run, options="--keep positive", files="a/* b/*"):
    return json.loads(run(f"filter model {files} {options} -o kept/ --json"))


# What is copied, and what is not, by turns.
FILES = {
    "lines.txt": [f"\ufeff{GOOD} \r\n", f"{BAD}\n", f"={GOOD}"],
    "old line ends.txt": [f"{GOOD}\r", f"{BAD}\r", GOOD],
    "a.jsonl": [f'{{ "n":1.0, "text":"\\u00e9 {GOOD}" }}\r\n', f'\n{{"text": "{BAD}"}}\n', KEPT],
    "a.csv": [
        '\ufeffsep=;\r\nExport\r\n"n\no";text\r\n',
        f'1;"{BAD}\n\nx"\r\n;\r\n',
        f'2; "{GOOD}\r\n""x""";\r\n',
        f'"n\no";text\r\n3;{BAD};a;b\n',
        f"4;{GOOD}",
    ],
    "header only.csv": ["id,text\n"],
    "a.tsv": ["", f"1\tx\t{BAD}\n", f'2\tx\t"{GOOD}\n3\ty\t{GOOD}\n'],
    "fasttext.txt": [f"__label__a  {GOOD}\n", f"__label__b {BAD}\n", f"{GOOD} __label__a\n"],
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_kept_records_and_the_header_are_copied_byte_for_byte(run, write, name, encoding):
    write("".join(FILES[name]).encode(encoding), name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *_, **__: None)
        run(f"filter model '{name}' --keep positive --skip-bad-rows --encoding {encoding} -o out")
    assert Path("out").read_bytes() == "".join(FILES[name][::2]).encode(encoding)


def test_a_json_array_stays_one_and_a_wrapper_is_refused(run, write):
    write(f'[{{"text":\n "{GOOD}"}}, {{"text": "{BAD}"}}, {{"text":"{GOOD}"}}]', "a.json")
    printed = run("filter model a.json --keep positive")
    assert printed == f'[\n{{"text":\n "{GOOD}"}},\n{{"text":"{GOOD}"}}\n]\n'
    assert json.loads(run("filter model a.json --keep neutral=1")) == []
    write(f'{{"data": [{{"text": "{GOOD}"}}]}}\n' * 2, "pages.jsonl")
    assert "line 1: its records are wrapped" in run("filter model pages.jsonl --keep positive", 1)


@pytest.mark.parametrize(
    ("options", "is_kept"),
    [
        ("--keep positive=0.9", lambda label, p: p[2] >= 0.9),
        ("--drop negative", lambda label, p: label != "negative"),
        ("--keep neutral --keep positive=0.1", lambda label, p: label == "neutral" or p[2] >= 0.1),
        ("--keep neutral=0 --drop negative=0.02", lambda label, p: p[0] < 0.02),
    ],
)
def test_the_rule_goes_by_labels_and_probabilities(write, capsys, classifier, options, is_kept):
    texts = sentiment(3000, seed=5)[0]
    answers = zip(texts, classifier.predict(texts), classifier.predict_proba(texts), strict=True)
    expected = [text for text, *answer in answers if is_kept(*answer)]
    assert 0 < len(expected) < len(texts)
    assert main(["filter", "model", str(write("\n".join(texts))), *options.split()]) == 0
    printed = capsys.readouterr()
    assert printed.out.splitlines() == expected
    assert printed.err == f"kept {len(expected):,} of 3,000 records\n"


def test_a_label_may_be_a_number_or_have_an_equals_sign(run, write, vectors):
    texts, path = [GOOD, BAD] * 50, write(f"{GOOD}\n{BAD}\n")
    fs.NLSEClassifier(vectors, random_state=0).fit(texts, ["a=1", "a"] * 50).save("m")
    assert (
        run(f"filter m {path} --keep a=1") == run(f"filter m {path} --keep a=1=0.5") == f"{GOOD}\n"
    )
    model = fs.NLSEClassifier(vectors, random_state=0).fit(texts, [1, 0] * 50)
    for label in (0, "0", [0], {0: 0.5}):
        assert filter_files(model, path, "out", keep=label)["kept"] == 1
        assert read("out") == f"{BAD}\n"


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("a/x.jsonl", "--keep or --drop"),
        ("a/x.jsonl --keep spam", "'negative', 'neutral', 'positive'"),
        ("a/x.jsonl --drop positive=90", "from 0 to 1"),
        ("a/x.jsonl --drop positive=", "from 0 to 1"),
        ("a/x.jsonl --keep positive -o out.csv", "input's format"),
        ("a/x.jsonl --keep positive --json", "--output"),
        ("a/x.jsonl b/x.jsonl --keep positive", "must be a folder"),
        ("a/x.jsonl --keep positive -o a", "is an input"),
        ("a/x.jsonl b/x.jsonl --keep positive -o .", "is an input"),
        ("a/x.jsonl --keep positive -o model", "is an input"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(run, options, problem):
    save("a/x.jsonl", RECORDS)
    save("b/x.jsonl", RECORDS)
    assert problem in run(f"filter model {options}", 1)
    assert (sorted(os.listdir()), read("a/x.jsonl")) == (["a", "b", "model"], RECORDS)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_shards_keep_their_names_folders_and_compression(run, n_threads):
    names = [f"{folder}/x.jsonl{end}" for folder in "ab" for end in ("", ".gz", ".xz", ".zst")]
    for number, name in enumerate(names, 1):
        save(name, RECORDS * 400 * number)
    told = counts(run, f"--keep positive --threads {n_threads}")
    assert told == {"output": "kept/", "records": 28_800, "kept": 14_400, "files": 8, "skipped": 0}
    assert [read(f"kept/{name}") for name in names] == [KEPT * 400 * n for n in range(1, 9)]
    assert Path("kept/a/x.jsonl.gz").read_bytes().startswith(b"\x1f\x8b")


def test_a_rerun_goes_on_from_a_failure_and_counts_everything(run):
    save("a/x.jsonl", RECORDS)
    save("b/x.jsonl", RECORDS * 2000 + "{cut\n")
    assert "line 4001" in run("filter model a/* b/* --keep positive -o kept --threads 1", 1)
    assert os.listdir("kept/b") == []
    finished = os.stat("kept/a/x.jsonl").st_ino
    save("b/x.jsonl", RECORDS)
    assert counts(run) == {"output": "kept/", "records": 4, "kept": 2, "files": 2, "skipped": 1}
    assert os.stat("kept/a/x.jsonl").st_ino == finished


def test_a_rerun_makes_again_whatever_is_stale(run, vectors):
    save("a/x.jsonl", RECORDS)
    save("b/x.jsonl", RECORDS)
    assert [counts(run)["skipped"] for _ in range(2)] == [0, 2]
    old = os.stat("a/x.jsonl")
    save("a/x.jsonl", RECORDS.replace(BAD, GOOD))
    os.utime("a/x.jsonl", ns=(old.st_atime_ns, old.st_mtime_ns))
    assert (counts(run)["skipped"], read("kept/a/x.jsonl")) == (1, KEPT * 2)
    Path("kept/b/x.jsonl").unlink()
    assert (counts(run)["skipped"], read("kept/b/x.jsonl")) == (1, KEPT)
    for options in ("--keep positive=0.5", "--drop positive=0.5", "--drop positive=0.5 --lines"):
        assert counts(run, options)["skipped"] == 0
    fs.NLSEClassifier(vectors, epochs=1, random_state=1).fit(*sentiment(60)).save("model")
    assert counts(run, options)["skipped"] == 0


def test_another_version_of_fastsub_makes_every_shard_again(run, monkeypatch):
    save("a/x.jsonl", RECORDS)
    save("b/x.jsonl", RECORDS)
    assert [counts(run)["skipped"] for _ in range(2)] == [0, 2]
    monkeypatch.setattr(fs, "__version__", f"{fs.__version__}.post1")
    assert [counts(run)["skipped"] for _ in range(2)] == [0, 2]


def test_separate_runs_neither_collide_nor_leave_stale_files_in_silence(run, classifier):
    for name in ("a/x.jsonl", "a/y.jsonl", "b/x.jsonl"):
        save(name, RECORDS)
    for name in ("a/x.jsonl", "a/y.jsonl"):
        filter_files(classifier, name, "kept/", keep="positive")
    assert "would replace it" in run("filter model b/x.jsonl --keep positive -o kept", 1)
    with pytest.raises(ValueError, match=r"1 stale .* kept/y.jsonl"):
        filter_files(classifier, "a/x.jsonl", "kept/", drop="positive")
    with pytest.raises(ValueError, match="2 stale or repeated"):
        filter_files(classifier, ["a/*", "b/*"], "kept/", keep="positive")
    assert (sorted(os.listdir("kept")), read("kept/x.jsonl")) == (
        [".fastsub", "x.jsonl", "y.jsonl"],
        KEPT,
    )
    Path("kept/y.jsonl").unlink()
    assert filter_files(classifier, "a/x.jsonl", "kept/", drop="positive")["kept"] == 1


@pytest.mark.process
def test_it_filters_a_pipe_and_another_process_finds_the_shards_finished(run):
    command = python_command(COMMAND, "filter", "model", "--keep", "positive")
    assert subprocess.check_output(command, input=RECORDS * 9000, text=True) == KEPT * 9000
    save("a/x.jsonl", RECORDS)
    counts(run, files="a/*")
    told = subprocess.run([*command, "a/x.jsonl", "-o", "kept"], capture_output=True, text=True)
    assert told.stderr == "kept 1 of 2 records; 1 of 1 files were finished already\n"
