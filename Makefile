PYTHON ?= python3
MIRROR := .venv/bin/pith-mirror

# Make hands these to the command through the environment, so no shell reads them as code.
# An empty OUTPUT is passed on too, and refused.
base_url = $(if $(BASE_URL),--base-url "$$BASE_URL")
output = $(if $(filter undefined,$(origin OUTPUT)),,--output "$$OUTPUT")
configured = .venv/bin/python -c \
  'from pith_mirror.config.project import load_config; print(load_config().$(1))'
# An install stops working when its folder is moved, or its Python is upgraded.
broken := $(shell $(MIRROR) --version >/dev/null 2>&1 || echo FORCE)

.PHONY: site serve sync seal commit publish status audit clean FORCE test test-quick test-lowest lint bench
# `make sync seal commit publish` must run in that order, even under -j.
.NOTPARALLEL:

site: .venv/installed
	$(MIRROR) build $(base_url) $(output) $(ARGS)

serve sync publish: .venv/installed
	$(MIRROR) $@ $(base_url) $(ARGS)

seal: .venv/installed
	$(MIRROR) history seal $(base_url) $(ARGS)

# If the settings cannot be read, the other targets say why.
commit: .venv/installed
	content=$$($(call configured,settings.content) 2>/dev/null || echo content) && \
	  git add --all -- "$$content" && { \
	  git diff --cached --quiet -- "$$content" || \
	  git -c "user.name=$$(git config user.name || echo pith-mirror)" \
	    -c "user.email=$$(git config user.email)" \
	    commit --quiet -m "Record what changed" -- "$$content"; }

status: .venv/installed
	$(MIRROR) status $(ARGS)

audit: .venv/installed
	$(MIRROR) audit "$${BASE_URL:-$${OUTPUT:-$$($(call configured,output))}}" $(ARGS)

clean: .venv/installed
	$(MIRROR) clean $(output)

test: .venv/installed-test
	.venv/bin/pytest -n auto --dist worksteal $(ARGS)

# Leaves out browsers, installing, kill sweeps, publishing and other slow tests.
test-quick: .venv/installed-test
	.venv/bin/pytest -n auto --dist worksteal -m "not browser and not slow" $(ARGS)

# The tests that lean on libraries most, against the lowest versions that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv .venv/lowest
	sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\(.*\),<.*/\1==\2/p' pyproject.toml >.venv/lowest/pins
	.venv/lowest/bin/pip install --quiet --disable-pip-version-check \
	  --constraint .venv/lowest/pins --editable ".[test]"
	.venv/lowest/bin/pytest -n auto --dist worksteal tests/content tests/lists tests/protocol \
	  tests/remote tests/site/tex tests/site/markdown

lint: .venv/installed-lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/mypy --platform win32
	.venv/bin/lint-imports

bench: .venv/installed-test
	command -v hugo >/dev/null || test -x .venv/hugo/bin/hugo || \
	  micromamba create --yes --quiet --prefix "$$PWD/.venv/hugo" --channel conda-forge hugo
	PATH="$$PATH:$$PWD/.venv/hugo/bin" .venv/bin/python -m benchmarks $(ARGS)

PIP := .venv/bin/pip install --quiet --disable-pip-version-check

.venv/installed: pyproject.toml $(broken)
	$(PYTHON) -m venv $(if $(broken),--clear) .venv
	$(PIP) --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(PIP) --editable ".[$*]"
	touch $@
