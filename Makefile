PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --prefer-binary --constraint constraints.txt --editable
LOWEST := build/lowest
FOLDERS := store sim teacher corpus policy eval pretrain ppo tools

.PHONY: setup run results test quick lint types lowest

setup: .venv/ready

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# The core alone, since some extras have no wheels for the newest Python.
.venv/core: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

# The core, every extra, and the tools that check the code.
.venv/ready: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[dev]"
	touch .venv/core $@

# More flags go in ARGS: make run ARGS="--seed 1 --out runs/other"
run: .venv/core
	$(BIN)/headway run --preset quick --out runs/quick $(ARGS)

# Runs the experiments that docs/results/ lacks, and rewrites docs/results.md. ARGS picks some: ARGS="quick-*"
results: .venv/core
	set -f; $(BIN)/python -m experiments $(ARGS)

test: lint types
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

# The tests of each folder but tools/, less those marked slow. ARGS goes to pytest: make quick ARGS=--durations=20
quick: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow" $(ARGS) \
		$(addprefix tests/,$(filter-out tools,$(FOLDERS))) tests/test_layers.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow setuptools' package-dir, so it reads the folders through a tree of links.
types: setup
	mkdir -p build/typed/headway
	for folder in $(FOLDERS); do ln -sfn ../../../$$folder build/typed/headway/$$folder; done
	$(BIN)/mypy

# Runs the tests on the lowest versions that pyproject.toml allows, in a venv of their own. ARGS goes to pytest.
lowest:
	test -x $(LOWEST)/bin/pip || $(PYTHON) -m venv $(LOWEST)
	$(LOWEST)/bin/pip install --quiet --constraint constraints.txt hypothesis pytest uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --upgrade --resolution lowest-direct --only-binary :all: \
		--editable ".[grpc,minari,onnx,sb3]"
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest $(ARGS)
