PYTHON ?= python3
BIN := .venv/bin
# A strict editable install is a tree of links that mypy can follow. It is made again whenever a
# package gains or loses a file, which is when its folder's time changes.
PACKAGES := $(shell find app consumer modelkit schemas trainer -type d -not -name __pycache__)
INPUTS := pyproject.toml constraints.txt $(PACKAGES) | $(BIN)/uv
INSTALL := $(BIN)/uv pip install --quiet --python .venv --constraints constraints.txt \
	--config-settings-package reviewlens:editable_mode=strict --reinstall-package reviewlens
EXTRAS := audit explain parquet studies train
TOOLS := .cache/cluster-tools/bin

.PHONY: demo install test test-gpu test-helm lint kafka soak bench quality starter constraints

demo: .venv/base
	@$(BIN)/reviewlens demo

install: .venv/all

test: .venv/all
	$(BIN)/pytest

test-gpu: .venv/all
	$(BIN)/pytest -m gpu

test-helm: $(TOOLS)/helm $(TOOLS)/promtool .venv/all
	$(BIN)/pytest -m helm tests/deploy tests/helm

lint: .venv/all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

kafka: .venv/all
	@$(BIN)/python -m tests.kafka

soak: .venv/all
	$(BIN)/python -m tests.soak

bench: .venv/all .cache/peers/installed
	@test -n "$(REVIEWS)" || { echo "Name a file of reviews: make bench REVIEWS=reviews.jsonl"; exit 2; }
	@$(BIN)/python -m benchmarks "$(REVIEWS)" --peers .cache/peers/bin/python $(OPTIONS)

quality: .venv/all
	@test -n "$(DATA)" || { echo "Name a folder of labelled reviews: make quality DATA=reviews/"; exit 2; }
	@$(BIN)/python -m benchmarks.quality "$(DATA)" $(OPTIONS)

SOFT_LABELS = distillation/soft-labels.json.xz
starter: .venv/all
	@test -n "$(DATA)" || { echo "Name the labelled reviews: make starter DATA=reviews/"; exit 2; }
	$(BIN)/python distillation/assemble.py "$(DATA)" .cache/distillation
	$(BIN)/reviewlens train distillation/starter.toml --data .cache/distillation \
		--soft-labels "$(SOFT_LABELS)" \
		--reference "$(DATA)/unlabelled.jsonl.gz" --out modelkit/starter

.cache/peers/installed: benchmarks/peers.txt | $(BIN)/uv
	@$(BIN)/uv venv --quiet --clear --python .venv .cache/peers
	@$(BIN)/uv pip install --quiet --python .cache/peers --requirements $<
	@touch $@

# NVIDIA's libraries are left out: torch and the gpu extra each ask for versions of their own.
constraints: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		$(EXTRAS:%=--extra %) --group dev pyproject.toml | grep -vE '^(nvidia|cuda)-' > constraints.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("reviewlens needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/base: $(INPUTS)
	@echo "Installing reviewlens in .venv"
	@$(INSTALL) --editable .
	@touch $@

.venv/all: $(INPUTS)
	@echo "Installing reviewlens, its extras and the development tools in .venv"
	@$(INSTALL) --editable . --requirements pyproject.toml $(EXTRAS:%=--extra %) --group dev
	@touch $@ .venv/base

$(TOOLS)/helm:
	@command -v micromamba >/dev/null || { echo "make test-helm needs micromamba on PATH, to fetch helm and Kubernetes" >&2; exit 1; }
	micromamba create --quiet --yes --prefix "$(abspath $(TOOLS)/..)" --override-channels --channel conda-forge \
		docker-compose=5.5 etcd=3.4 kubernetes-helm=4.2 kubernetes-server=1.34

# conda-forge's Prometheus has no promtool. Debian 12's does, and is unpacked but not installed.
$(TOOLS)/promtool: | $(TOOLS)/helm
	@cd $(TOOLS)/.. && { cp "$$(command -v promtool)" bin || { apt-get download -qq prometheus \
		&& dpkg --extract prometheus_*.deb debian && mv debian/usr/bin/promtool bin; }; } 2>/dev/null \
		|| { echo "make test-helm needs promtool on PATH or, on Debian 12, an apt-get update" >&2; exit 1; }
