import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from toy import python_command

import fastsub as fs

TESTS = Path(__file__).parents[1]

pytestmark = [
    pytest.mark.process,
    pytest.mark.skipif(sys.platform != "linux", reason="NVIDIA's compilers are for Linux"),
    pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs the cuda extra"),
]


@pytest.mark.parametrize(
    "sizes", ["600 10 int32", pytest.param("1024 64 int64", marks=pytest.mark.large)]
)
def test_every_kernel_compiles_cleanly(sizes):
    """At the paper's size, and at the largest, where registers are scarcest."""
    command = [sys.executable, TESTS / "compile_kernels.py", *sizes.split()]
    reports = json.loads(subprocess.check_output(command))
    sources = Path(fs.cuda.__file__).parent.glob("device/*.py")
    assert len(reports) == sum(source.read_text().count("@kernel(") for source in sources)
    for name, report in reports.items():
        assert report["is_what_was_loaded"], name
        assert list(report["builds"]) == ["7.5", "8.0", "9.0"]
        for capability, build in report["builds"].items():
            assert build["unwanted"] == [], (name, capability)
            assert set(build["stack_and_spills"]) == {0}, (name, capability)
            assert build["shared"] <= 48 * 1024
            assert build["parameters"] == [".u64"] * (report["bytes_sent"] // 8)


def test_on_the_mock_driver():
    """Those tests need a process in which numba has not yet looked for a driver."""
    program = "import pytest; sys.exit(pytest.main())"
    command = python_command(program, "-q", TESTS / "cuda" / "on_mock_driver.py")
    run = subprocess.run(command, capture_output=True, text=True)
    assert not run.returncode, run.stdout + run.stderr
