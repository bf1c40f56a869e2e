"""Each way to install the last commit, in a new environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import fastsub as fs

pytestmark = pytest.mark.large

ROOT = Path(__file__).parents[1]
NO_OPENMP = '#!/bin/sh\ncase "$*" in *-fopenmp*) exit 1;; esac\nexec cc "$@"\n'


def call(*command, **environment):
    kept = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.check_output(list(map(str, command)), text=True, env=kept | environment)


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    call("git", "clone", "--quiet", ROOT, folder / "clone")
    call(sys.executable, "-m", "venv", folder / "venv")
    call(folder / "venv/bin/pip", "install", "--quiet", "build")
    call(folder / "venv/bin/pyproject-build", "--sdist", "--outdir", folder, folder / "clone")
    return next(folder.glob("*.tar.gz"))


@pytest.fixture(autouse=True)
def environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call(sys.executable, "-m", "venv", "venv")


def install_and_run(source, **environment):
    call("venv/bin/pip", "install", "--quiet", "--no-compile", source, **environment)
    ran = json.loads(call("venv/bin/python", ROOT / "tests" / "main_job.py"))
    assert Path(ran["path"]).is_relative_to(Path("venv").resolve())
    return json.loads(call("venv/bin/fastsub", "info", "--json"))


def test_the_sdist_has_the_version_and_the_changelog(sdist):
    with tarfile.open(sdist) as archive:
        assert f"fastsub_nlse-{fs.__version__}/CHANGELOG.md" in archive.getnames()


def test_a_wheel_needs_no_compiler(sdist):
    call("venv/bin/pip", "wheel", "--quiet", "--no-deps", "--no-cache-dir", sdist)
    assert install_and_run(next(Path().resolve().glob("*.whl")), CC="false")["openmp"] == "yes"


@pytest.mark.skipif(not shutil.which("clang"), reason="needs Clang")
def test_an_sdist_with_clang(sdist):
    install_and_run(shutil.copy(sdist, Path().resolve()), CC="clang")
    built = next(Path("venv").glob("lib/*/site-packages/fastsub/_native/kernels.*.so"))
    assert b"clang version" in built.read_bytes()


def test_a_git_url_with_a_compiler_that_has_no_openmp(write):
    (compiler := write(NO_OPENMP, "compiler")).chmod(0o755)
    info = install_and_run(f"git+{ROOT.as_uri()}", CC=str(compiler), PIP_NO_CACHE_DIR="1")
    assert (info["openmp"][:3], info["threads"]) == ("no:", 1)
