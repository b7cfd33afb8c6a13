PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DO_NOT_TRACK := 1

.PHONY: run test lint install

run: install
	@# A source archive has no repository, and DVC must be told so.
	@test -e .git || .venv/bin/dvc config --local core.no_scm true
	.venv/bin/dvc repro
	@echo
	@.venv/bin/modsift report
	@echo "The sample is model-written and model-labelled. Its figures show that the pipeline runs,"
	@echo "and are no evidence of quality. Next:"
	@echo
	@echo "  source .venv/bin/activate"
	@echo "  modsift predict models/sample/lstm data/sample/comments.csv --text text -o scored.csv"
	@echo "  modsift dataset add mine comments.csv --text COLUMN --label COLUMN && dvc repro"
	@echo "  modsift dataset add told-br && dvc repro"

test: install
	.venv/bin/pytest

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -c constraints.txt -e '.[all,dev]'
	touch $@
