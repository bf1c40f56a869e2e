"""Builds the Cython modules and the C core. Everything else is in pyproject.toml."""

import os
import tempfile
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

# No -march: the kernels name their own instruction sets. No -ffast-math: it would change the
# floating-point mode of the whole process.
FLAGS = ["-std=c11", "-O3", "-g0", "-ffp-contract=fast", "-fvisibility=hidden"]
if "-fsanitize" in os.environ.get("CFLAGS", ""):
    FLAGS += ["-O1", "-g1"]  # instrumented and fully unrolled, the kernels take minutes to compile
OPENMP_PROBE = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n"


class BuildWithOpenMP(build_ext):
    """Uses OpenMP if the compiler has it. Without it, training runs on one thread."""

    def build_extensions(self) -> None:
        if self.compiler_has_openmp():
            for extension in self.extensions:
                extension.extra_compile_args.append("-fopenmp")
                extension.extra_link_args.append("-fopenmp")
        self.parallel = True
        super().build_extensions()

    def compiler_has_openmp(self) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text(OPENMP_PROBE)
            try:
                objects = self.compiler.compile([str(source)], folder, extra_postargs=["-fopenmp"])
                # As a module is linked: a program would not get LDFLAGS, which a sanitizer needs.
                self.compiler.link_shared_object(
                    objects, "probe.so", folder, extra_postargs=["-fopenmp"]
                )
            except (CompileError, LinkError):
                return False
        return True


def native_module(name: str, *folders: str) -> Extension:
    sources = [path for folder in folders for path in sorted(glob(f"csrc/{folder}/*.c"))]
    return Extension(
        f"fastsub._native.{name}",
        sources=[f"fastsub/_native/{name}.pyx", *sources],
        depends=sorted(glob("csrc/*/*.h")),
        include_dirs=["csrc"],
        libraries=["m"],
        extra_compile_args=list(FLAGS),
    )


setup(
    ext_modules=cythonize(
        [native_module("text", "text", "inference"), native_module("kernels", "kernels")],
        build_dir=os.path.join("build", "cython"),
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    cmdclass={"build_ext": BuildWithOpenMP},
)
