PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml hatch_build.py $(wildcard kmquant/kernels/c/*)

# For `make bench`; see docs/benchmarks.md.
IMAGES ?= sample_images
GRAPHICS ?=
LARGE ?=
DOCS ?=
CLIPS ?=
ONLY ?=

# For `make tune`: folders of images, and further arguments for the tuner.
FOLDERS ?=
TUNE ?=

FUZZ_SECONDS ?= 600
FUZZ_SEED ?= 1

.PHONY: demo test lint bench tune bands fuzz clean

demo: .venv/has-plot
	$(BIN)/kmquant compress sample_images/coffee.jpg -k 4 -o build/demo/coffee-k4.png --force
	$(BIN)/kmquant sweep sample_images/astronaut.jpg -o build/demo/sheet.png --force

test: .venv/has-dev
	$(BIN)/pytest

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python -m benchmarks "$(IMAGES)" --graphics "$(GRAPHICS)" --large "$(LARGE)" \
		--docs "$(DOCS)" --clips "$(CLIPS)" --only "$(ONLY)"

tune: .venv/has-bench
	$(BIN)/python -m tools.tune $(FOLDERS) $(TUNE)

bands: .venv/has-dev
	$(BIN)/python -m tools.bands

fuzz:
	mkdir -p build
	$(CC) -O2 -g -fsanitize=address,undefined -fno-sanitize-recover=all tests/fuzz_kmq.c -o build/fuzz_kmq
	build/fuzz_kmq $(FUZZ_SECONDS) $(FUZZ_SEED)

clean:
	rm -rf .venv build dist kmquant/kernels/*.so

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: $(SOURCES) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
