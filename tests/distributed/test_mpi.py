"""Training on several ranks, under a real mpiexec."""

import os
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from pinned import saved
from toy import python_command, sentences, share_of_neighbours_of_the_same_kind

import fastsub as fs
from fastsub.io.container import open_container

pytestmark = [
    pytest.mark.process,
    pytest.mark.skipif(not find_spec("mpi4py"), reason="needs the mpi extra"),
]

PRELUDE = """
        import os, sys, numpy as np, fastsub as fs
        from mpi4py import MPI
        from fastsub.cli import main

        comm, rank = MPI.COMM_WORLD, MPI.COMM_WORLD.rank
        model = fs.StructuredSkipGram(20, window=2, epochs=5, sample=0, random_state=0, n_threads=1)
"""
FLAGS = "--dim 20 --window 2 --epochs 5 --sample 0 --seed 0 --threads 1 --mpi"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fs.Corpus.from_texts(sentences(12_000), save_to="corpus")


def start(n_ranks, program):
    launcher = Path(sys.executable).with_name("mpiexec")
    command = [launcher, "-n", str(n_ranks), *python_command(PRELUDE + program)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, text=True, **pipes)


def finish(job, fails=False):
    try:
        printed = job.communicate(timeout=90)[0]
    finally:
        job.terminate()
    assert bool(job.returncode) == fails, printed
    return printed


def embed(options=""):
    return f"        sys.exit(main('embed corpus -o vectors {FLAGS} {options}'.split()))"


def alone(**settings):
    settings = {"epochs": 5} | settings
    return fs.StructuredSkipGram(20, window=2, sample=0, random_state=0, n_threads=1, **settings)


@pytest.mark.parametrize(
    ("n_ranks", "subwords"), [(1, None), (2, None), (3, None), (4, None), (3, (3, 6))]
)
def test_ranks_learn_what_one_process_does_each_with_its_share_of_the_matrices(n_ranks, subwords):
    program = f"""
        model.set_params(subwords={subwords}, random_state=rank)  # only rank 0's may count
        model.fit("corpus", comm=comm, checkpoint="checkpoint")
        np.savez(str(rank), inputs=model.vectors_.matrix, outputs=model._matrices.outputs)
    """
    finish(start(n_ranks, program))
    whole, expected = fs.load("checkpoint"), alone(subwords=subwords).fit("corpus")
    assert whole.loss_[-1] == pytest.approx(expected.loss_[-1], rel=0.01)
    assert share_of_neighbours_of_the_same_kind(whole.vectors_) > 0.95
    for rank in range(n_ranks):
        with np.load(f"{rank}.npz") as part:
            np.testing.assert_allclose(part["inputs"], whole.vectors_.matrix, atol=1e-5)
            assert np.array_equal(part["outputs"], whole._matrices.outputs[:, rank::n_ranks])


def test_ranks_take_the_default_epochs_from_the_corpus_or_the_checkpoint():
    alone(epochs=3).fit(sentences(200), checkpoint="checkpoint", callback=lambda _: True)
    program = """
        from toy import sentences

        model.set_params(epochs=None)
        assert len(model.fit(sentences(200), comm=comm).loss_) == 40
        model.fit(sentences(200), comm=comm, checkpoint="checkpoint", resume=True)
        assert len(model.loss_) == 3
    """
    finish(start(2, program))


def test_only_the_rows_named_travel_and_they_arrive_a_round_later():
    program = """
        from fastsub.distributed.exchange import Exchange
        from fastsub.distributed.communicator import joining

        matrix, rows = np.ones((3, 16), np.float32), np.array([2, 0])

        def train():
            matrix[rows] += 1 + 2 * rank
            return np.array([1.0 + rank])

        def weigh(_):
            return np.eye(16, dtype=np.float32)[1], np.float32([[0, 0], [1, 0.5]])

        with joining(comm) as world:
            exchange = Exchange(world, matrix, 2)
            assert exchange.run_round(rows, train, weigh) is None
            assert matrix[:, 0].tolist() == [2 + 2 * rank, 1, 2 + 2 * rank]
            assert exchange.run_round(rows, train, weigh) == [3]
            assert matrix[:, 0].tolist() == [4 + 2 * rank, 1, 6 + 2 * rank]
            assert exchange.merge() == [3]
        assert (np.delete(matrix.T, 1, 0) == [5, 1, 9]).all() and (matrix[:, 1] == 1).all()
    """
    finish(start(2, program))


def test_the_command_reports_once_and_is_repeatable():
    assert finish(start(2, embed())).count("wrote vectors") == 1
    first = Path("vectors").read_bytes()
    assert finish(start(2, embed("--quiet"))) == ""
    assert Path("vectors").read_bytes() == first


def test_what_all_ranks_get_wrong_is_raised_on_all():
    program = """
        def refuses(message, work):
            try:
                work()
            except (ValueError, TypeError) as error:
                assert message in str(error), error
            else:
                raise AssertionError(message)

        def fit(model, corpus="corpus"):
            return lambda: model.fit(corpus, comm=comm)

        refuses("use the structured skip-gram", fit(fs.CBOW()))
        refuses("same dim, but rank 0 has 8, and rank 1 has 9", fit(fs.SkipGram(8 + rank)))
        refuses("same corpus", fit(model, ["a b c"] * 9 + [["c b a", "a c b"][rank]]))
        refuses("communicator", lambda: model.fit("corpus", comm=True))
        model.fit("corpus", comm=comm, callback=lambda _: rank == 1)
        assert len(model.loss_) == 1
        refuses("only part of the model", lambda: model.save("model"))
        refuses("only part of the model", lambda: model.partial_fit("corpus"))
    """
    finish(start(2, program))
    assert finish(start(5, embed()), fails=True).count("use 4 ranks at most") == 1
    os.mkfifo("pipe")
    assert "read a pipe" in finish(start(2, embed().replace("corpus", "pipe")), fails=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ('"corpus", callback=lambda _: 1 / (rank - 1)', "rank 1: ZeroDivisionError"),
        ('["corpus", "absent"][rank]', "rank 1: FileNotFoundError"),
        ('"corpus", checkpoint="absent/file"', "rank 0: FileNotFoundError"),
    ],
)
def test_an_error_on_one_rank_ends_the_job_with_its_message(call, message):
    assert message in finish(start(2, f"        model.fit({call}, comm=comm)"), fails=True)


def test_matrices_that_arrive_damaged_never_replace_a_checkpoint():
    program = """
        from fastsub.distributed.communicator import Communicator

        gather = Communicator.gather
        Communicator.gather = lambda c, part, out: gather(c, part + rank * len(model.loss_), out)
        model.loss_ = []
        model.fit("corpus", comm=comm, checkpoint="checkpoint", checkpoint_seconds=0, callback=id)
    """
    assert "did not arrive" in finish(start(2, program), fails=True)
    assert position() == (1, 0)


def position():
    with open_container("checkpoint") as container:
        found = container.params["position"]
    return len(found["losses"]), found["n_blocks"]


@pytest.mark.parametrize(("how", "n_ranks"), [(signal.SIGKILL, 4), (signal.SIGINT, 3)])
def test_after_one_rank_is_stopped_it_resumes_on_any_number_of_ranks(how, n_ranks):
    saving = "--epochs 40 --checkpoint checkpoint --resume --quiet"
    job = start(
        2,
        '        open(f"pid{rank}", "w").write(str(os.getpid()))\n'
        + embed(f"{saving} --checkpoint-seconds 0"),
    )
    while not (os.path.exists("checkpoint") and position() > (2, 0)):
        assert job.poll() is None
        time.sleep(0.01)
    os.kill(int(Path("pid1").read_text()), how)
    finish(job, fails=True)
    earlier = fs.load("checkpoint").loss_
    assert 2 <= len(earlier) < 40
    Path("copy").write_bytes(Path("checkpoint").read_bytes())

    finish(start(n_ranks, embed(saving)))
    expected = alone(epochs=40).fit("corpus", checkpoint="copy", resume=True).loss_
    resumed = fs.load("checkpoint").loss_
    assert resumed[: len(earlier)] == earlier
    assert resumed == pytest.approx(expected, rel=0.01)


def test_ranks_resume_a_checkpoint_whose_outputs_are_in_float32():
    for name in ("checkpoint", "copy"):
        Path(name).write_bytes(saved("checkpoint").read_bytes())
    fit = f"fit({str(saved('corpus'))!r}, comm=comm, checkpoint='checkpoint', resume=True)"
    finish(start(2, f"        fs.load('checkpoint').{fit}"))
    expected = fs.load("copy").fit(saved("corpus"), checkpoint="copy", resume=True)._matrices
    np.testing.assert_allclose(fs.load("checkpoint")._matrices.outputs, expected.outputs, atol=0.02)


def test_ranks_with_uneven_shares_restore_and_write_every_row():
    before = alone(subwords=(3, 6), epochs=1).fit("corpus", checkpoint="checkpoint")._matrices
    finish(start(3, embed("--subwords 3 6 --epochs 1 --checkpoint checkpoint --resume")))
    after = fs.load("checkpoint")._matrices
    assert np.array_equal(after.outputs, before.outputs)
    assert np.array_equal(after.inputs[:, :20], before.inputs)
