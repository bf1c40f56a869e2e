"""What programs around fastsub expect of it: logs, progress, help, flags and exit codes."""

import json
import logging
import shlex
import sys
from types import ModuleType

import pytest
from toy import sentences, sentiment

import fastsub as fs
from fastsub._progress import progress_bar
from fastsub.cli import build_parser, main

COMMANDS = build_parser()._subparsers._group_actions[0].choices


def test_training_prints_nothing_and_logs_each_epoch(vectors, tmp_path, capfd, caplog):
    with caplog.at_level(logging.INFO, "fastsub"):
        fs.CBOW(8, epochs=2).fit(sentences(500), checkpoint=tmp_path / "run")
        model = fs.NLSEClassifier(vectors, epochs=1).fit(*sentiment(60))
    assert capfd.readouterr() == ("", "")
    starts = [
        "read <Corpus",
        "epoch 1 of 2",
        "epoch 2 of 2",
        "wrote the checkpoint",
        "epoch 1 of 1",
    ]
    assert all(m.startswith(start) for m, start in zip(caplog.messages, starts, strict=True))
    assert caplog.messages[-1].endswith(f"{model.loss_[0]:.4f}")


def count_to_a_thousand():
    with progress_bar(True, "counting", "sheep", total=1000) as bar:
        for _ in range(1000):
            bar.update()
    return bar


def test_a_log_file_gets_a_few_whole_lines(capsys):
    count_to_a_thousand()
    first, last, end = capsys.readouterr().err.split("\n")
    assert ("0/1000" in first, "1000/1000" in last, end) == (True, True, "")
    assert (first + last).isprintable()


def test_a_terminal_gets_one_line_that_redraws(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    count_to_a_thousand()
    shown = capsys.readouterr().err
    assert (shown.count("\n"), shown.count("\r") > 1) == (1, True)


def test_a_notebook_gets_the_bar_that_tqdm_chooses(monkeypatch):
    from tqdm import auto

    monkeypatch.setitem(sys.modules, "ipykernel", ModuleType("ipykernel"))
    assert type(count_to_a_thousand()) is auto.tqdm


@pytest.mark.parametrize("name", COMMANDS)
def test_help_describes_every_option_and_has_an_example_that_parses(capsys, name):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    example = capsys.readouterr().out.partition("example:")[2].split(" <")[0].split(" >")[0]
    program, *arguments = shlex.split(example)
    assert (program, arguments[0]) == ("fastsub", name)
    assert build_parser().parse_args([*arguments, "--quiet"]).quiet
    assert all(action.help for action in COMMANDS[name]._actions)


@pytest.mark.parametrize(
    ("command", "status", "printed"),
    [
        ("--version", 0, f"fastsub {fs.__version__}"),
        ("", 2, "train-tagger"),
        ("embed", 2, "required"),
        ("predict m --unheard", 2, "--unheard"),
        ("predict m --format csv", 2, "[--output-format"),
        ("tokenize --format csv", 2, "[--input-format"),
        ("info a b", 2, "unrecognized"),
    ],
)
def test_exit_codes(capsys, command, status, printed):
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    assert (stop.value.code, printed in capsys.readouterr()[bool(status)]) == (status, True)


def test_commands_that_write_a_file_say_so_in_words_in_json_or_not_at_all(
    write, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    write("\n".join(sentences(500)), "text")
    write("".join(map("{}\t{}\n".format, *sentiment(60))), "labelled")
    for command in ("corpus text -o out", "embed text -o v", "train labelled --vectors v -o out"):
        printed = {}
        for flags in ("", "--quiet", "--quiet --json"):
            assert main(f"{command} {flags}".split()) == 0
            printed[flags] = capsys.readouterr()
        assert (printed[""].out, "wrote " in printed[""].err) == ("", True)
        assert printed["--quiet"] == ("", "")
        assert json.loads(printed["--quiet --json"].out)["output"] == command.split()[-1]


def test_a_file_may_follow_an_option(run, classifier, write, tmp_path):
    classifier.save(tmp_path / "model")
    path = write("positive\tpositive1 positive2\n")
    assert json.loads(run(f"evaluate {tmp_path}/model --json {path}"))["accuracy"] == 1
    assert run(f"tokenize --json {path} --lines {path}").count('["positive", "positive1"') == 2
