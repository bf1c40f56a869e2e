"""`python tests/fuzz TARGET FOLDER [libFuzzer's flags]` fuzzes a loader, with its inputs in FOLDER.

For a target in C, it only writes the first inputs.
"""

import logging
import os
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fastsub"]):
    import fastsub as fs
    from fuzz.targets import home_of, seeds_of

    for package in (fs, fs.io):
        for name in package.__all__:
            getattr(package, name)


def main(name, folder, *flags):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds_of(name)):
        Path(folder, f"seed-{number}").write_bytes(seed)
    target = getattr(home_of(name), name, None)
    if target is None:
        return
    # A workbook is read by a child, whose cap on memory leaves no room for the sanitizer.
    os.environ.pop("LD_PRELOAD", None)
    warnings.simplefilter("ignore")
    logging.disable()
    with tempfile.TemporaryDirectory(dir=Path(folder).parent) as scratch:
        path = Path(scratch, "input")

        def run(data):
            path.write_bytes(data)
            with suppress(ValueError):
                target(path)

        atheris.Setup([sys.argv[0], folder, *flags], atheris.instrument_func(run))
        atheris.Fuzz()


main(*sys.argv[1:])
