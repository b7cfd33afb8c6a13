PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH):$(CURDIR)/.venv/seaweedfs/bin:$(CURDIR)/.venv/postgresql/bin
export DO_NOT_TRACK := 1

.PHONY: run test test-system soak gpu lint docs papers builtin install

run: install
	@# A source archive has no repository, and DVC must be told so.
	@test -e .git || .venv/bin/dvc config --local core.no_scm true
	@.venv/bin/modsift run
	@echo
	@echo "The sample is model-written and model-labelled. Its metrics show that the pipeline runs,"
	@echo "and are no evidence of quality. Next:"
	@echo
	@echo "  source .venv/bin/activate"
	@echo "  modsift predict models/sample/lstm data/sample/comments.csv --text text -o scored.csv"
	@echo "  modsift dataset add mine comments.csv --text COLUMN --label COLUMN && modsift run"
	@echo "  modsift dataset add told-br && modsift run"

# Two processes of one thread each: more threads than cores slow PyTorch down.
test: install
	OMP_NUM_THREADS=1 .venv/bin/pytest -n 2 --dist loadfile --no-loadscope-reorder --durations 5

# Needs the Debian packages that .ci/run lists, and `weed` (SeaweedFS) and `postgres`, or else micromamba to install those two.
test-system: install
	command -v weed || micromamba create -y -q -p $(CURDIR)/.venv/seaweedfs -c conda-forge seaweedfs
	command -v postgres || micromamba create -y -q -p $(CURDIR)/.venv/postgresql -c conda-forge postgresql
	.venv/bin/pytest tests/queue tests/serve/test_review_api.py tests/serve/test_several.py tests/system/test_schema.py --postgresql
	.venv/bin/pytest tests/system

# Twenty retrainings, each with a fault. Too long for CI. For other rounds: make soak SOAK="--rounds 5 --seed 1"
soak: install
	command -v weed || micromamba create -y -q -p $(CURDIR)/.venv/seaweedfs -c conda-forge seaweedfs
	cd tests && OMP_NUM_THREADS=1 ../.venv/bin/python -u -m soak $(SOAK)

# Every network on a GPU and on the CPU, in at most eight minutes. With no GPU: make gpu GPU=--cpu
gpu: install
	HF_HUB_OFFLINE=1 python benchmarks/gpu.py $(GPU)

# About an hour of one core. It downloads the corpora and RoBERTa-base. A stage has one thread on any machine,
# since their number changes a model's last digits.
papers: install
	cd benchmarks/papers && OMP_NUM_THREADS=1 modsift run tables/dvc.yaml
	cp benchmarks/papers/tables/results.md benchmarks/papers/results.md

# About two hours of one core, and it goes on from where it stopped. It replaces the package's built-in model.
builtin: install
	test -d build/builtin || modsift init build/builtin
	cd build/builtin && { grep -q 'catalog: general' params.yaml || modsift dataset add general; }
	cd build/builtin && modsift run calibrate@general-transformer
	python benchmarks/ship_builtin.py build/builtin
	python -m modsift.models.frozen.english

# glibc keeps the memory that each training step frees, which saves up to a fifth of fine-tuning's time.
papers builtin: export MALLOC_MMAP_MAX_ := 0
papers builtin: export MALLOC_TRIM_THRESHOLD_ := 8000000000

docs: install
	.venv/bin/mkdocs build --strict

lint: docs
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -c constraints.txt -e '.[all,dev]'
	@# pip compiles all but an editable package, and PYTHONDONTWRITEBYTECODE would leave that to every start.
	.venv/bin/python -m compileall -q pipeline
	touch $@
