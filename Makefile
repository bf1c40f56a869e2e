# Each target makes its own virtual environment, and installs this checkout into it.
PYTHON ?= python3
SOURCES := setup.py pyproject.toml $(shell find fastsub csrc -type f \
	\( -name '*.py' -o -name '*.pyx' -o -name '*.pxi' -o -name '*.[ch]' \))
# Python compiles only the modules that get imported, and keeps the result.
INSTALL := pip install --quiet --no-compile
TORCH := torch==2.13.0
unexport PYTHONDONTWRITEBYTECODE
# With EXTRAS=all, the tests get every extra, which takes gigabytes, and may skip none for lack of one.
TEST := .venv-test$(if $(filter all,$(EXTRAS)),-all)
# Test processes share the cores, so their idle threads must not spin.
PYTEST := OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 $(TEST)/bin/pytest -q -rs -n auto \
	--dist worksteal --maxprocesses 4 $(if $(filter all,$(EXTRAS)),--all-extras)

.PHONY: demo test test-large test-installs bench bench-tasks bench-scores bench-abstaining bench-transformer bench-distillation distill bench-quality bench-full-size bench-documents bench-languages bench-annotate paper gpu-check docs lint sanitize fuzz clean

demo: .venv/installed
	.venv/bin/fastsub demo

test: $(TEST)/installed
	$(PYTEST) $(ARGS)

test-large: $(TEST)/installed
	$(TEST)/bin/pytest -rs -m large --ignore tests/test_installs.py $(ARGS)

test-installs: $(TEST)/installed
	$(TEST)/bin/pytest -rs -m large tests/test_installs.py $(ARGS)

bench: .venv-bench/installed
	.venv-bench/bin/pytest -q -rs $(wildcard benchmarks/test_*_speed.py) $(ARGS)

bench-tasks: .venv-bench/installed
	.venv-bench/bin/pytest -q -rs benchmarks/test_tasks.py $(ARGS)

bench-scores: .venv-bench/installed
	.venv-bench/bin/pytest -q -rs benchmarks/test_scores.py $(ARGS)

bench-abstaining: .venv-bench/installed
	.venv-bench/bin/pytest -q -rs benchmarks/test_abstaining.py $(ARGS)

bench-transformer: .venv-paper/installed
	.venv-paper/bin/pytest -q -rs benchmarks/test_transformer_vectors.py $(ARGS)

bench-distillation: .venv-paper/installed
	.venv-paper/bin/pytest -q -rs benchmarks/test_distillation.py $(ARGS)

distill: .venv-paper/installed
	.venv-paper/bin/pytest -q -rs -s benchmarks/test_distillation.py::test_the_whole_job $(ARGS)

bench-quality: .venv-bench/installed
	.venv-bench/bin/pytest -q -rs benchmarks/test_quality.py benchmarks/test_small_corpora.py $(ARGS)

bench-full-size: .venv-bench/installed
	.venv-bench/bin/pytest -q -m large benchmarks/test_full_size.py $(ARGS)

bench-documents: .venv-bench/installed
	.venv-bench/bin/pytest -q -rs benchmarks/test_documents.py $(ARGS)

bench-annotate: .venv-bench/installed
	.venv-bench/bin/pytest -q -rs benchmarks/test_annotate.py $(ARGS)

bench-languages: .venv-bench/installed
	.venv-bench/bin/pytest -q -rs benchmarks/test_languages.py $(ARGS)

paper: .venv-paper/installed
	.venv-paper/bin/pytest -q -rs $(patsubst %,benchmarks/test_%.py,paper default_models mapping mapping_distance) $(ARGS)

# Given PYTHON=, this one uses that interpreter's own packages, and so needs no network.
GPU_VENV := $(if $(filter file,$(origin PYTHON)),.venv-gpu-check)
GPU_PYTHON := PYTHONPATH="$(CURDIR)$(if $(PYTHONPATH),:$(PYTHONPATH))" PYTHONUNBUFFERED=1 \
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(if $(GPU_VENV),$(GPU_VENV)/bin/python,$(PYTHON))
gpu-check: $(if $(GPU_VENV),$(GPU_VENV)/installed)
	$(GPU_PYTHON) setup.py --quiet build_ext --inplace
	$(GPU_PYTHON) benchmarks/find_gpu.py
	$(GPU_PYTHON) -m pytest -q -rs -s -W default benchmarks/test_gpu.py $(ARGS)

docs: .venv/installed
	.venv/bin/python docs/make_api.py

lint: $(TEST)/installed
	$(TEST)/bin/$(INSTALL) "clang-format==20.*" cython-lint import-linter mypy ruff types-tqdm
	$(TEST)/bin/ruff check .
	$(TEST)/bin/ruff format --check .
	$(TEST)/bin/mypy
	PATH="$(CURDIR)/$(TEST)/bin:$$PATH" cython-lint fastsub/_native/*.pyx fastsub/_native/*.pxi
	$(TEST)/bin/lint-imports
	$(TEST)/bin/clang-format --dry-run --Werror $(filter-out %_tables.h,$(wildcard csrc/*/*.[ch] tests/*.c tests/*/*.c))
	$(CC) -std=c11 -fsyntax-only -Wall -Wextra -Wpedantic -Wshadow -Werror csrc/*/*.c

# The tests of the C code again, on a build with AddressSanitizer and UndefinedBehaviorSanitizer. Needs GCC.
sanitize: $(TEST)/installed build/sanitized/installed
	PYTHONPATH=$(CURDIR)/build/sanitized/site PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		$(PYTEST) --capture=sys -m "not (large or bulk or process)" -k "not (parser or treelstm or mapper or transformer)" $(ARGS) \
		$(addprefix tests/,text kernels inference models/classifier models/embeddings/test_embeddings.py \
		jobs/test_line_buffers.py models/tagger/test_folding.py io/test_files.py io/test_fasttext_model.py \
		test_release.py test_vectors.py)

# Needs Clang. Each target runs for SECONDS, and leaves any input that breaks it in build/fuzz.
SECONDS := 600
FUZZ_C := tokenizer arrow records
FUZZ_LOADERS := saved corpus word2vec labelled predict tagged conllu trees word_lists \
	recognition json_document exports parquet workbook fasttext
FUZZ_FLAGS = -max_total_time=$(SECONDS) -timeout=20 -max_len=8192 -print_final_stats=1 \
	-artifact_prefix=build/fuzz/$*-
FUZZER = PYTHONPATH=build/fuzz/site:tests PYTHONMALLOC=malloc \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	LD_PRELOAD="$$(echo build/fuzz/venv/lib/*/site-packages/asan_with_fuzzer.so)" \
	build/fuzz/venv/bin/python tests/fuzz $* build/fuzz/$*-inputs

fuzz: $(addprefix fuzz-,$(FUZZ_C) $(FUZZ_LOADERS))

# Its inputs are up to 8 edits, and libFuzzer would be slow to try a second.
fuzz-saved: FUZZ_FLAGS += -len_control=0 -max_len=41
$(addprefix fuzz-,$(FUZZ_LOADERS)): fuzz-%: build/fuzz/installed
	$(FUZZER) $(FUZZ_FLAGS)

$(addprefix fuzz-,$(FUZZ_C)): fuzz-%: build/fuzz/installed
	$(FUZZER)
	clang -std=c11 -O1 -g -Icsrc -fsanitize=fuzzer $(SANITIZERS) tests/fuzz/$*.c csrc/text/*.c \
		csrc/inference/rows.c csrc/inference/decimals.c -lm -o build/fuzz/$*
	build/fuzz/$* build/fuzz/$*-inputs $(FUZZ_FLAGS)

# Checking scopes too would slow the unrolled kernels by half again.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-sanitize-address-use-after-scope
build/sanitized/installed: COMPILER := CC=gcc CFLAGS="$(SANITIZERS)" LDFLAGS="$(SANITIZERS)"
build/fuzz/installed: COMPILER := CC=clang CFLAGS="-fsanitize=fuzzer-no-link $(SANITIZERS)"
build/fuzz/installed: REQUIREMENTS := atheris pyarrow python-calamine
build/sanitized/installed build/fuzz/installed: $(SOURCES)
	rm -rf $(@D)/source $(@D)/site && mkdir -p $(@D)/source
	cp -R setup.py pyproject.toml README.md LICENSE fastsub csrc $(@D)/source
	$(PYTHON) -m venv $(@D)/venv
	$(if $(REQUIREMENTS),$(@D)/venv/bin/$(INSTALL) $(REQUIREMENTS))
	$(COMPILER) $(@D)/venv/bin/$(INSTALL) $(if $(REQUIREMENTS),,--no-deps) \
		--target $(@D)/site $(@D)/source
	touch $@

.venv/installed: $(SOURCES)
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/$(INSTALL) .
	touch $@

.venv-%/installed: $(SOURCES)
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/$(INSTALL) ".[$*]" $(if $(filter paper test-all,$*),$(TORCH))
	touch $@

clean:
	rm -rf build *.egg-info .venv .venv-*
