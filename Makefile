PYTHON ?= python3
BIN := .venv/bin
FOLDERS := store sim teacher corpus policy eval pretrain ppo tools

.PHONY: setup run results test lint types

setup: .venv/ready

.venv/ready: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# More flags go in ARGS: make run ARGS="--seed 1 --out runs/other"
run: setup
	$(BIN)/headway run --preset quick --out runs/quick $(ARGS)

# Runs the experiments that docs/results/ lacks, and rewrites docs/results.md. ARGS picks some: ARGS="quick-*"
results: setup
	set -f; $(BIN)/python -m headway.tools.study $(ARGS)

test: lint types
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow setuptools' package-dir, so it reads the folders through a tree of links.
types: setup
	mkdir -p build/typed/headway
	for folder in $(FOLDERS); do ln -sfn ../../../$$folder build/typed/headway/$$folder; done
	$(BIN)/mypy
