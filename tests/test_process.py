import os

import pytest
from toy import run_python, run_then_fork

from fastsub import _machine
from fastsub._native.kernels import HAS_OPENMP


@pytest.mark.process
def test_loading_and_predicting_import_nothing_heavy(classifier, tmp_path):
    classifier.save(tmp_path / "model")
    program = """
        import sys, fastsub as fs
        model, texts = fs.load(sys.argv[1]), ["positive1 positive2"]
        print(model.predict(X=texts)[0], model.score(texts, ["positive"]))
        heavy = {"sklearn", "scipy", "xopen", "tqdm", "logging", "fastsub.io.conllu"}
        print(*heavy & set(sys.modules))
    """
    assert run_python(program, tmp_path / "model").split() == ["positive", "1.0"]


@pytest.mark.process
def test_a_forked_child_trains_and_predicts_on_all_threads(classifier, tmp_path):
    classifier.save(tmp_path / "model")
    program = """
        import sys, fastsub as fs, toy

        def work():
            fs.SkipGram(8, epochs=1, n_threads=3).fit(toy.sentences(5000))
            model = fs.load(sys.argv[1])
            model.n_threads = 3
            print(model.predict(["positive1 positive2"] * 5000)[-1], flush=True)
    """
    assert run_then_fork(program, tmp_path / "model").split() == ["positive"] * 2


@pytest.mark.process
@pytest.mark.parametrize("imported_in", ["parent", "child"])
def test_a_first_use_in_a_child_whose_parent_ran_torch(classifier, tmp_path, imported_in):
    pytest.importorskip("torch", reason="needs the torch extra")
    if imported_in == "child" and not _machine.PROCESS_STATUS.exists():
        pytest.skip("only Linux tells a process that it was forked")
    classifier.save(tmp_path / "model")
    program = f"""
        import os, signal, sys
        {"import fastsub" if imported_in == "parent" else ""}
        import torch

        torch.set_num_threads(3)
        torch.ones(1 << 22).exp().sum()
        if os.fork() == 0:
            signal.alarm(30)
            import fastsub as fs, fastsub._machine
            if {imported_in == "parent"}:  # this case must not need Linux
                fastsub._machine.is_forked_child = lambda: False
            model = fs.load(sys.argv[1])
            model.n_threads = 3
            print(model.predict(["positive1 positive2"] * 5000)[-1], flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_python(program, tmp_path / "model").split() == ["positive"]


@pytest.mark.process
def test_a_process_that_was_not_forked_starts_no_extra_thread():
    program = """
        import threading
        from fastsub._threads import run_openmp
        print(run_openmp(threading.current_thread).name)
    """
    assert run_python(program).split() == ["MainThread"]


@pytest.mark.process
@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux binds threads")
@pytest.mark.parametrize("first", ["fastsub.loading", "sklearn.svm"])
@pytest.mark.parametrize("binding", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "cores"}])
def test_binding_openmp_leaves_every_core_in_use(classifier, tmp_path, binding, first):
    """scikit-learn has an OpenMP runtime too, which binds the thread that imports it."""
    if len(cores := os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    program = f"""
        import {first}, fastsub.loading, sklearn.svm
        import os, sys, fastsub as fs
        from fastsub._threads import map_in_threads, thread_count

        def cores_after_a_region(_):
            fs.load(sys.argv[1]).predict(["positive1 positive2"] * 5000)
            return len(os.sched_getaffinity(0))

        print(thread_count(None), *map_in_threads(cores_after_a_region, range(2), 2))
        before = set(os.listdir("/proc/self/task"))
        cores_after_a_region(None)
        workers = set(os.listdir("/proc/self/task")) - before
        print(any(min(os.sched_getaffinity(int(w))) > {min(cores)} for w in workers))
    """
    classifier.save(path := tmp_path / "model")
    *counts, is_spread = run_python(program, path, env=os.environ | binding).split()
    assert list(map(int, counts)) == [_machine.usable_cores(), len(cores), len(cores)]
    assert is_spread == "True" or not HAS_OPENMP or "OMP_PLACES" in binding  # a core may have both


@pytest.mark.process
def test_hash_randomisation_changes_no_byte(tmp_path):
    program = """
        import sys, fastsub as fs
        texts = ["all of these words are tied"] * 50
        fs.StructuredSkipGram(8, sample=0, random_state=0, n_threads=1).fit(texts).save(sys.argv[1])
    """
    for seed in "12":
        run_python(program, tmp_path / seed, env={**os.environ, "PYTHONHASHSEED": seed})
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        (
            "0::/pod/app",
            {
                "pod/cpu.max": "100000 100000",
                "pod/app/cpu.max": "max 100000",
                "pod/app/memory.max": "4096",
            },
        ),
        (
            "4:cpu,cpuacct:/host/path\n3:memory:/",
            {
                "cpu/cpu.cfs_quota_us": "50000",
                "cpu/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "4096",
            },
        ),
    ],
    ids=["v2", "v1"],
)
def test_container_limits(monkeypatch, tmp_path, write, groups, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write(content, name)
    monkeypatch.setattr(_machine, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(_machine, "PROCESS_CGROUPS", write(groups))
    monkeypatch.setattr(_machine, "_core_quota", _machine._core_quota.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    assert (_machine.usable_cores(), _machine.usable_memory()) == (1, 4096)
