# CONTRIBUTING.md describes these targets. Tools are installed in the user's cache directory.
export CGO_ENABLED := 0

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/hfile-ci
LINT_VERSION := v2.15.0
GOLANGCI_LINT := $(CACHE)/golangci-lint-$(LINT_VERSION)/golangci-lint
PYTHON_BIN := $(CACHE)/python/bin

# The packages whose own code starts goroutines.
RACE_PACKAGES := ./hfile ./table ./inspect ./export ./bulkload/... ./storage/... ./internal/parallel ./internal/prefetch
FUZZ := .
FUZZTIME := 30s

.PHONY: test race lint fuzz interop bench generate linter python-tools

test:
	go test ./...

race:
	CGO_ENABLED=1 go test -race -short $(RACE_PACKAGES)

lint: linter python-tools
	$(GOLANGCI_LINT) run ./...
	go mod tidy -diff
	$(PYTHON_BIN)/ruff check --no-cache .
	$(PYTHON_BIN)/ruff format --no-cache --check interop/python
	$(PYTHON_BIN)/mypy --cache-dir $(CACHE)/mypy --config-file interop/python/pyproject.toml interop/python

fuzz:
	set -e; for file in $$(git grep -l '^func Fuzz' -- '*_test.go'); do \
	  for name in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9]*\).*/\1/p' $$file | grep -E '$(FUZZ)'); do \
	    echo $$name; go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME); \
	  done; \
	done

interop: python-tools
	go test -tags interop -count 1 -timeout 25m ./interop -python $(PYTHON_BIN)/python $(INTEROP_FLAGS)

bench:
	go test -run '^$$' -bench . -p 1 ./...

generate:
	go generate ./...

linter: $(GOLANGCI_LINT)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

python-tools: $(CACHE)/python/requirements.txt

$(CACHE)/python/requirements.txt: interop/python/requirements.txt
	python3 -m venv $(@D)
	$(PYTHON_BIN)/pip install -q --disable-pip-version-check -r $<
	cp $< $@
