PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml hatch_build.py $(wildcard kmquant/kernels/c/*)

# For `make bench`; see docs/benchmarks.md.
IMAGES ?= sample_images
GRAPHICS ?=
LARGE ?=
DOCS ?=
REPOS ?=
CLIPS ?=
SCANS ?=
ONLY ?=
KERNELS ?= $(if $(filter x86_64,$(shell uname -m)),avx2,baseline)

# For `make tune`: folders of images, and further arguments for the tuner.
FOLDERS ?=
TUNE ?=

# For the test targets and `make wheels`; see docs/platforms.md.
ARGS ?=
PLATFORMS ?=
GUEST_PYTHON ?= 3.11
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kmquant-build
TOOLS := ZIG_GLOBAL_CACHE_DIR="$(CACHE)/zig" "$(CACHE)/tools/bin/python"
EMULATE := $(TOOLS) -m tools.emulate --cache "$(CACHE)" --python $(GUEST_PYTHON)

FUZZ_SECONDS ?= 600
FUZZ_SEED ?= 1

.PHONY: demo test test-arm test-windows wheels build-tools lint bench tune bands fuzz clean

demo: .venv/has-plot
	$(BIN)/kmquant compress sample_images/coffee.jpg -k 4 -o build/demo/coffee-k4.png --force
	$(BIN)/kmquant sweep sample_images/astronaut.jpg -o build/demo/sheet.png --force

test: .venv/has-dev
	$(BIN)/pytest --numprocesses auto $(ARGS)

test-arm: build-tools
	@.ci/need qemu-aarch64-static:qemu-user-static
	$(EMULATE) arm $(ARGS)

test-windows: build-tools
	@.ci/need wine:wine,wine64
	$(EMULATE) windows $(ARGS)

wheels: build-tools
	$(TOOLS) -m tools.wheels $(PLATFORMS)

build-tools:
	@test -x "$(CACHE)/tools/bin/python" || $(PYTHON) -m venv --clear "$(CACHE)/tools"
	@$(TOOLS) -m pip install --quiet --requirement tools/requirements.txt

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	KMQUANT_KERNELS=$(KERNELS) $(BIN)/python -m benchmarks "$(IMAGES)" --graphics "$(GRAPHICS)" --large "$(LARGE)" \
		--docs "$(DOCS)" --repos "$(REPOS)" --clips "$(CLIPS)" --scans "$(SCANS)" --only "$(ONLY)"

tune: .venv/has-bench
	$(BIN)/python -m tools.tune $(FOLDERS) $(TUNE)

bands: .venv/has-dev
	$(BIN)/python -m tools.bands

fuzz:
	mkdir -p build
	$(CC) -O2 -g -fsanitize=address,undefined -fno-sanitize-recover=all tests/fuzz_kmq.c -o build/fuzz_kmq
	build/fuzz_kmq $(FUZZ_SECONDS) $(FUZZ_SEED)

clean:
	rm -rf .venv build dist kmquant/kernels/*.so kmquant/kernels/*.dll

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: $(SOURCES) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
