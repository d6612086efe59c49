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

.PHONY: site serve sync seal commit publish status audit clean FORCE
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

# An install only works where it was made, so the last whole one is put aside meanwhile.
.venv/installed: requirements.txt $(broken)
	if test -f $@; then rm -rf .venv.old && mv .venv .venv.old; fi
	$(PYTHON) -m venv --clear .venv && \
	  .venv/bin/pip install --quiet --disable-pip-version-check -r requirements.txt && \
	  test -x $(MIRROR) || { \
	    if test -d .venv.old; then rm -rf .venv && mv .venv.old .venv; fi; \
	    echo "Nothing was installed. Check the source of pith-mirror in requirements.txt." >&2; \
	    exit 2; }
	touch $@
	rm -rf .venv.old
