"""Folders of shards: other people's files, other runs, kills and full disks; and `best`."""

import errno
import json
import os
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from toy import COMMAND, python_command, ratings, sentiment
from xopen import xopen

import fastsub as fs
from fastsub.cli import main
from fastsub.jobs import best, scoring, shards

LINES = [json.dumps({"n": n, "text": x}) + "\n" for n, x in enumerate(sentiment(40, seed=1)[0])]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, classifier, regressor):
    monkeypatch.chdir(tmp_path)
    classifier.save("model")
    regressor.save("stars")
    os.mkdir("in")


def save(name, lines):
    with xopen(name, "w", threads=0) as file:
        file.writelines(lines)
    return name


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*")}


def annotate(files, output="out/", **options):
    return fs.annotate_files({"p": "model:positive"}, files, output, **options)


@pytest.mark.parametrize("was_ours", [False, True])
def test_a_file_that_we_did_not_write_is_never_replaced(was_ours):
    paths = [save(f"in/{name}.jsonl", LINES) for name in "ab"]
    annotate(paths[1]) if was_ours else os.mkdir("out")
    Path("out/b.jsonl").write_text("mine")
    with pytest.raises(ValueError, match=r"out/b.jsonl: has (changed|no receipt).*another folder"):
        annotate(paths)
    assert contents("out") == {"b.jsonl": b"mine"}


def test_an_output_with_a_receipt_of_the_last_release_is_made_again():
    save("in/a.jsonl", LINES)
    os.makedirs("out/.fastsub")
    status = os.stat(save("out/a.jsonl", ["old"]))
    receipt = {"recipe": "0" * 64, "input": os.path.realpath("in/a.jsonl"), "counts": [40, 1]}
    receipt["output"] = [status.st_size, status.st_mtime_ns]
    Path("out/.fastsub/a.jsonl.done").write_text(json.dumps(receipt))
    with pytest.warns(UserWarning, match="1 outputs of an earlier version, such as out/a.jsonl"):
        annotate(save("in/b.jsonl", LINES))
    assert annotate("in/*") == {"records": 80, "files": 2, "skipped": 1}


def test_a_worker_reads_nothing_of_the_other_workers_shards(monkeypatch):
    paths = [save(f"in/{n}.jsonl", LINES) for n in range(4)]
    annotate(paths[:3])
    seen = []
    for owner, name in (os, "listdir"), (os, "scandir"), (shards, "_read"):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda x, call=original: seen.append(str(x)) or call(x))
    annotate(paths[3])
    assert {x for x in seen if x.endswith(".done")} == {"out/.fastsub/3.jsonl.done"}
    assert not {"out", "out/.fastsub", os.path.realpath("out")} & set(seen)


def test_a_rule_that_got_only_part_of_the_way_leaves_the_rest_stale(classifier):
    paths = [save(f"in/{name}.jsonl", LINES) for name in "ab"]
    annotate(paths)
    save(paths[1], [*LINES, "{cut"])
    with pytest.raises(ValueError, match="line 41"):
        fs.filter_files(classifier, paths, "out/", keep="positive", n_threads=1)
    with pytest.raises(ValueError, match=r"1 stale .* out/b.jsonl"):
        fs.filter_files(classifier, paths[0], "out/", keep="positive")
    with pytest.raises(ValueError, match=r"1 stale .* out/a.jsonl"):
        annotate(paths[1])


def test_an_output_that_is_made_again_stays_private():
    annotate(save("in/a.jsonl", LINES))
    os.chmod("out/a.jsonl", 0o600)
    assert annotate(save("in/a.jsonl", LINES[1:]))["records"] == 39
    assert os.stat("out/a.jsonl").st_mode & 0o777 == 0o600
    assert annotate("in/*")["skipped"] == 1


def test_best_takes_a_folder_named_scores_and_two_links_to_one_file(regressor):
    os.mkdir("scores")
    paths = [save("scores/a.jsonl", LINES[:1] * 10), "in/b.jsonl"]
    os.symlink("../scores/a.jsonl", paths[1])
    for share, n_lines in (0.75, [5, 10]), (0.25, [0, 5]):
        fs.filter_files(regressor, paths, "out/", best=share)
        assert [Path("out", path).read_text().count("\n") for path in paths] == n_lines


def test_a_second_run_with_another_rule_is_refused_while_the_first_lasts(classifier, monkeypatch):
    save("in/a.jsonl", LINES)
    has_begun, may_end, original = threading.Event(), threading.Event(), scoring._packed

    def pause(*given):
        has_begun.set()
        may_end.wait(30)
        return original(*given)

    monkeypatch.setattr(scoring, "_packed", pause)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(fs.filter_files, classifier, "in/*", "out/", keep="positive")
        assert has_begun.wait(30)
        try:
            with pytest.raises(ValueError, match="another run is writing"):
                fs.filter_files(classifier, "in/*", "out/", drop="positive")
        finally:
            may_end.set()
    second = fs.filter_files(classifier, "in/*", "out/", drop="positive")
    assert (first.result()["kept"] + second["kept"], second["skipped"]) == (40, 0)


def test_workers_may_share_a_folder_and_even_a_shard():
    paths = [save(f"in/{n}.jsonl.gz", LINES[n:]) for n in range(8)]
    annotate(paths, "alone/")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(annotate, [paths[:3], paths[2:5], paths[5:], paths[::-1]]))
    assert contents("out") == contents("alone")
    assert annotate(paths)["skipped"] == 8


def test_a_run_that_ends_between_a_receipt_and_its_output_is_resumed(monkeypatch):
    annotate(save("in/a.jsonl", LINES))
    save("in/a.jsonl", LINES[1:])
    original = Path.replace

    def replace(draft, target):
        if target.suffix == ".jsonl":
            raise KeyboardInterrupt
        return original(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        with pytest.raises(KeyboardInterrupt):
            annotate("in/*")
    assert annotate("in/*") == {"records": 39, "files": 1, "skipped": 0}
    os.mkdir("out/.fastsub/.drafts/.a.jsonl.12345678.partial")
    assert (annotate("in/*")["skipped"], os.listdir("out/.fastsub/.drafts")) == (1, [])


def test_a_file_system_without_locks_serves(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "no locks")

    monkeypatch.setattr(shards.fcntl, "flock", refuse)
    save("in/a.jsonl", LINES)
    assert [annotate("in/*")["skipped"] for _ in range(2)] == [0, 1]


@pytest.mark.parametrize("suffix", ["gz", "zst", "xz", "bz2"])
def test_a_compressed_file_of_no_bytes_is_refused_and_never_written(run, suffix):
    Path(name := f"in/a.jsonl.{suffix}").touch()
    for command in (f"filter model {name} --keep positive -o out/", f"predict model {name}"):
        assert f"{name}: cannot be decompressed" in run(command, 1)
    run(f"predict model {save('none.txt', [])} -o none.tsv.{suffix}")
    assert run(f"predict model none.tsv.{suffix}") == ""


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.parquet"])
@pytest.mark.parametrize("rule", [{"drop": "negative"}, {"keep": "neutral", "best": 1}])
def test_a_record_with_no_text_is_a_bad_row(classifier, name, rule):
    records = [{"n": 1, "text": "positive1 a"}] * 1200 + [{"n": 2}, {"n": 3, "text": None}]
    save("a.jsonl", (json.dumps(record) + "\n" for record in records))
    save("a.json", [json.dumps(records)])
    save("a.csv", ["n,text\n", "1,positive1 a\n" * 1200, "2\n3\n"])
    if name == "a.parquet":
        pytest.importorskip("pyarrow", reason="needs the parquet extra")
        pytest.importorskip("pandas").DataFrame(records).to_parquet(name)
    with pytest.raises(ValueError, match=r"120\d: its 'text' is missing or null"):
        fs.filter_files(classifier, name, "out/", **rule)
    with pytest.warns(UserWarning, match="skipped 2 bad rows"):
        counts = fs.filter_files(classifier, name, "out/", skip_bad_rows=True, **rule)
    assert (counts["records"], counts["kept"]) == (1200, 1200)


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 1])
def test_the_best_are_those_of_one_stable_sort_of_all_the_shards(regressor, share):
    texts = ratings(150, seed=4)[0] * 12  # so that the cut falls among ties
    lines = [json.dumps({"n": n, "text": text}) + "\n" for n, text in enumerate(texts)]
    cuts = {"a": lines[:250], "b": [], "c": lines[250:1700], "d": lines[1700:]}
    paths = [save(f"in/{name}.jsonl", part) for name, part in cuts.items()]
    scores = regressor.predict(texts)
    kept = np.argsort(-scores, kind="stable")[: round(share * len(texts))]
    found = fs.filter_files(regressor, paths[::-1], "out/", best=share)
    written = b"".join(content for _, content in sorted(contents("out").items()))
    assert written.decode() == "".join(lines[n] for n in sorted(kept))
    assert found["threshold"] == (scores[kept[-1]] if share else None)
    assert found["histogram"]["counts"] == np.histogram(scores, 20)[0].tolist()


def test_selection_is_exact_for_any_doubles(rng, monkeypatch):
    monkeypatch.setattr(best, "_SCORES_AT_ONCE", 150)
    close = 1 + np.arange(50) * np.finfo(float).eps
    scores = rng.permutation([*close, *-close, *rng.normal(size=50), 0, 0, 0, 5e-324, -1e308])
    scores.tofile("scores")
    ordered = -np.sort(-scores)
    for rank in range(1, len(scores) + 1, 7):
        score = ordered[rank - 1]
        assert best._select([Path("scores")], rank) == (score, rank - (scores > score).sum())


def test_the_command_prints_a_threshold_that_at_least_takes(capsys, classifier):
    save("a.jsonl", LINES)
    assert main(["filter", "model", "a.jsonl", "--keep", "neutral", "--best", "0.25"]) == 0
    kept, told = capsys.readouterr()
    *bars, summary = told.splitlines()
    assert sum(int(bar.split()[3]) for bar in bars) == 40
    assert summary.startswith("kept 10 of 40 records, with scores of at least 0.")
    assert (
        main(["filter", "model", "a.jsonl", "--keep=neutral", "--at-least", summary.split()[-1]])
        == 0
    )
    assert capsys.readouterr().out == kept


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("stars a.jsonl", "--at-least or --best"),
        ("stars a.jsonl --best 10", "from 0 to 1"),
        ("stars a.jsonl --at-least nan", "must be a number"),
        ("stars a.jsonl --best 0.1 --at-least 1", "takes no --best"),
        ("stars --best 0.1", "twice"),
        ("model a.jsonl --best 0.1", "one label's probability"),
        ("model a.jsonl --keep neutral --at-least 3", "from 0 to 1"),
    ],
)
def test_a_bad_ranking_is_refused(run, options, problem):
    save("a.jsonl", LINES)
    assert problem in run(f"filter {options}", 1)


@pytest.mark.parametrize("output", ["out/", "out.jsonl"])
def test_a_rerun_scores_only_what_was_not_scored(regressor, monkeypatch, output):
    save("a.jsonl", LINES)
    scored, original = [], scoring._packed

    def count(batch, model):
        scored.append(len(batch.texts))
        if len(scored) == 3:
            raise KeyboardInterrupt
        return original(batch, model)

    monkeypatch.setattr(scoring, "_packed", count)
    options = {"batch_size": 10, "n_threads": 1}
    with pytest.raises(KeyboardInterrupt):
        fs.filter_files(regressor, "a.jsonl", output, best=0.5, **options)
    found = fs.filter_files(regressor, "a.jsonl", output, best=0.5, **options)
    assert scored == [10] * 5
    if output == "out/":
        assert fs.filter_files(regressor, "a.jsonl", output, best=0.1)["kept"] == 4
        assert scored == [10] * 5
    assert found == fs.filter_files(regressor, "a.jsonl", "whole.jsonl", best=0.5)
    assert not list(Path().glob(".*"))


JOBS = {
    "annotate": ["annotate", "--model", "mood=model", "--model", "stars=stars"],
    "best": ["filter", "stars", "--best", "0.3"],
}


def save_shards(n_lines):
    for n, suffix in enumerate(["", ".gz", ".zst"] * 2):
        save(f"in/{n}.jsonl{suffix}", LINES[n:] * (n_lines // 40))


@pytest.mark.large
@pytest.mark.process
@pytest.mark.parametrize("job", JOBS)
def test_a_kill_at_any_moment_and_a_rerun_give_the_bytes_of_an_unbroken_run(rng, job):
    save_shards(30_000)

    def start(output):
        """It returns when the run has begun to write."""
        process = subprocess.Popen(python_command(COMMAND, *JOBS[job], "in/*", "-q", "-o", output))
        while not os.path.exists(output) and process.poll() is None:
            time.sleep(0.001)
        return process

    process, began = start("whole/"), time.perf_counter()
    assert process.wait() == 0
    seconds, whole, n_killed = time.perf_counter() - began, contents("whole"), 0
    while n_killed < 20:
        process = start("out/")
        time.sleep(rng.uniform(0, seconds))
        process.kill()
        n_killed += process.wait() == -signal.SIGKILL
        assert contents("out").items() <= whole.items()
        assert main([*JOBS[job], "in/*", "-q", "-o", "out/"]) == 0
        assert contents("out") == whole
        assert not list(Path("out").rglob("*.partial"))
        shutil.rmtree("out")


@pytest.mark.process
@pytest.mark.parametrize("job", JOBS)
def test_a_limit_on_the_size_of_files_leaves_no_partial_shard(run, job):
    """To a writer it is a full disk, and it needs no privilege."""
    save("in/a.jsonl", LINES)
    size = 2 * max(map(os.path.getsize, ["model", "stars"]))
    save("in/b.jsonl", LINES * (size // 500))
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))\n"
    command = python_command(limit + COMMAND, *JOBS[job], "in/*", "-o", "out/", "--threads", 1)
    failed = subprocess.run(command, capture_output=True, text=True)
    assert (failed.returncode, failed.stderr) == (
        1,
        "fastsub: error: out/b.jsonl: File too large\n",
    )
    assert sorted(os.listdir("out")) == [".fastsub", "a.jsonl"]


@pytest.mark.large
@pytest.mark.process
@pytest.mark.parametrize("job", JOBS)
def test_a_full_disk_gives_an_error_and_no_partial_shard(run, job):
    def mount(*options):
        return subprocess.run(["mount", "-t", "tmpfs", *options, "tmpfs", "out"]).returncode

    save_shards(30_000)
    command = " ".join([*JOBS[job], "in/* -o"])
    run(f"{command} whole/")
    os.mkdir("out")
    if mount("-o", "size=4k"):
        pytest.skip("needs the right to mount a small file system")
    try:
        for size in ("16k", "300k", "1200k", "2m"):
            assert not mount("-o", f"remount,size={size}")
            error = run(f"{command} out/", 1)
            assert error.startswith("fastsub: error: out/")
            assert "No space left" in error
            assert contents("out").items() <= contents("whole").items()
        assert not mount("-o", "remount,size=100m")
        run(f"{command} out/")
        assert contents("out") == contents("whole")
    finally:
        subprocess.run(["umount", "out"], check=True)
