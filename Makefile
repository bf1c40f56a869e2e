# Each target makes its own virtual environment, and installs this checkout into it.
PYTHON ?= python3
SOURCES := setup.py pyproject.toml $(shell find fastsub csrc -type f \
	\( -name '*.py' -o -name '*.pyx' -o -name '*.pxi' -o -name '*.[ch]' \))
# Python compiles only the modules that get imported, and keeps the result.
INSTALL := pip install --quiet --no-compile
TORCH := torch==2.13.0
unexport PYTHONDONTWRITEBYTECODE
# Test processes share the cores, so their idle threads must not spin.
PYTEST := OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 .venv-test/bin/pytest -q -rs -n auto --dist worksteal --maxprocesses 4

.PHONY: demo test test-large bench bench-quality bench-full-size paper gpu-check lint sanitize clean

demo: .venv/installed
	.venv/bin/fastsub demo

test: .venv-test/installed
	$(PYTEST) $(ARGS)

test-large: .venv-test/installed
	.venv-test/bin/pytest -m large $(ARGS)

bench: .venv-bench/installed
	.venv-bench/bin/pytest -q -rs $(wildcard benchmarks/test_*_speed.py) $(ARGS)

bench-quality: .venv-bench/installed
	.venv-bench/bin/pytest -q -rs benchmarks/test_quality.py $(ARGS)

bench-full-size: .venv-bench/installed
	.venv-bench/bin/pytest -q -m large benchmarks/test_full_size.py $(ARGS)

paper: .venv-paper/installed
	.venv-paper/bin/pytest -q -rs $(patsubst %,benchmarks/test_%.py,paper default_models mapping) $(ARGS)

# Once its environment is made, it needs no network.
gpu-check: .venv-gpu-check/installed
	.venv-gpu-check/bin/pytest -q -rs benchmarks/test_gpu.py $(ARGS)

lint: .venv-test/installed
	.venv-test/bin/$(INSTALL) "clang-format==20.*" cython-lint import-linter mypy ruff types-tqdm
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/mypy
	PATH="$(CURDIR)/.venv-test/bin:$$PATH" cython-lint fastsub/_native/*.pyx fastsub/_native/*.pxi
	.venv-test/bin/lint-imports
	.venv-test/bin/clang-format --dry-run --Werror $(filter-out %_tables.h,$(wildcard csrc/*/*.[ch]))
	$(CC) -std=c11 -fsyntax-only -Wall -Wextra -Wpedantic -Wshadow -Werror csrc/*/*.c

# The tests of the C code again, on a build with AddressSanitizer and UndefinedBehaviorSanitizer. Needs GCC.
sanitize: .venv-test/installed build/sanitized/installed
	PYTHONPATH=$(CURDIR)/build/sanitized/site PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		$(PYTEST) --capture=sys -m "not (large or bulk or process)" -k "not (parser or treelstm or mapper)" $(ARGS) \
		$(patsubst %,tests/test_%.py,classifier corpus embeddings files kernels negation tokenizer vectors)

# Checking scopes too would slow the unrolled kernels by half again.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-sanitize-address-use-after-scope
build/sanitized/installed: $(SOURCES)
	rm -rf $(@D) && mkdir -p $(@D)/source
	cp -R setup.py pyproject.toml README.md LICENSE fastsub csrc $(@D)/source
	$(PYTHON) -m venv $(@D)/venv
	CC=gcc CFLAGS="$(SANITIZERS)" LDFLAGS="$(SANITIZERS)" $(@D)/venv/bin/$(INSTALL) \
		--no-deps --target $(@D)/site $(@D)/source
	touch $@

# PyTorch is large, so only CI adds it to the tests.
.venv-test/torch: .venv-test/installed
	$(@D)/bin/$(INSTALL) $(TORCH)
	touch $@

.venv/installed: $(SOURCES)
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/$(INSTALL) .
	touch $@

.venv-%/installed: $(SOURCES)
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/$(INSTALL) ".[$*]" $(if $(filter paper,$*),$(TORCH))
	touch $@

clean:
	rm -rf build *.egg-info .venv .venv-*
