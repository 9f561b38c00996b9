BINARY := bin/contextweaver
NODE_DIR := internal/dev/testbed/node
PYTHON_DIR := internal/dev/testbed/python
CLIENTS_DIR := internal/dev/clients
PYTHON_DIRS := benchmarks/scorecard benchmarks/speed internal/search/embedding/bert/testdata
# CI passes -race.
TEST_FLAGS ?=

.PHONY: build demo architectures example api test cover test-deps test-clients conformance lint benchmark-speed benchmark-soak benchmark-team benchmark-gateway benchmark-routing gateway-scorecard dist clean

build:
	CGO_ENABLED=0 go build -trimpath -o $(BINARY) ./cmd/contextweaver

demo: build
	@$(BINARY) demo

architectures: build
	@set -e; for scenario in mcp-gateway-full mcp-gateway-live mcp-gateway-multi real-catalogs guard; do \
		printf '\n=== %s\n\n' $$scenario; $(BINARY) demo --scenario $$scenario; done

example:
	@set -e; for main in examples/*/main.go; do printf '\n=== %s\n\n' $$main; go run ./$$(dirname $$main); done

# api.txt lists the exported names. After a release, lines may only be added.
api:
	go test ./internal/dev/rules -run TestTheAPIIsAsListed -update

# Tests that need a real part, such as npm's servers, are skipped without it; -v is how go test says which.
test:
	@mkdir -p bin
	@{ go test -v $(TEST_FLAGS) ./... 2>&1; echo $$? > bin/test.status; } | tee bin/test.log | grep -E '^(ok|FAIL|panic)|--- (FAIL|SKIP)|SKIPPED' || true
	@test "$$(cat bin/test.status)" = 0 || { grep -vE '^ *(=== |--- PASS|PASS$$|ok |\? )' bin/test.log | tail -n 300; exit 1; }

# Coverage of the product, merged over unit tests and the runs of the binary that end-to-end tests make.
# PACKAGES and TEST_FLAGS narrow the tests. A process that is killed leaves no coverage, nor does
# the child process that runs jq.
PACKAGES ?= ./...
COVER_DIR := $(CURDIR)/bin/cover
PRODUCT = $(shell go list ./... | grep -vE '^contextweaver/(examples|benchmarks|internal/dev)/|/[a-z]+test$$' | paste -sd, -)
cover:
	@rm -rf '$(COVER_DIR)' && mkdir -p '$(COVER_DIR)'
	@go test -count=1 -coverpkg=$(PRODUCT) $(TEST_FLAGS) $(PACKAGES) -args -test.gocoverdir='$(COVER_DIR)' > bin/cover.log 2>&1 \
		|| { grep -v 'coverage: ' bin/cover.log | tail -n 300; exit 1; }
	@go tool covdata textfmt -i='$(COVER_DIR)' -o bin/cover.out
	@go tool covdata percent -i='$(COVER_DIR)' | grep -oE '[^[:space:]]+[[:space:]]+coverage: [0-9.]+%' \
		| awk '{ printf "%6s  %s\n", $$3, $$1 }'
	@go tool cover -func bin/cover.out | awk 'END { printf "%6s  total\n", $$NF }'
	@go tool cover -html bin/cover.out -o bin/cover.html
	@echo 'Line by line: bin/cover.html'

test-deps:
	go run ./cmd/contextweaver model install
	go run ./cmd/contextweaver model install paraphrase-multilingual-MiniLM-L12-v2
	cd $(NODE_DIR) && npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier
	python3 -m venv $(PYTHON_DIR)/.venv
	$(PYTHON_DIR)/.venv/bin/pip install --quiet --disable-pip-version-check --only-binary :all: -r $(PYTHON_DIR)/requirements.txt

# The five clients take 1.4 GB, and need Node.js 22. Unlike `npm ci`, this keeps what
# is installed and allows for a platform that the lock file lacks. The two scripts link the native programs.
test-clients:
	cd $(CLIENTS_DIR) && npm install --no-save --ignore-scripts --no-audit --no-fund --no-update-notifier
	cd $(CLIENTS_DIR)/node_modules && node @anthropic-ai/claude-code/install.cjs && node opencode-ai/postinstall.mjs
	go mod download
	CI=true go test -exec '"$(CURDIR)/$(CLIENTS_DIR)/offline"' -count=1 -v -timeout 30m ./$(CLIENTS_DIR) -clients

# The official MCP suites need Node.js 22. `make test` runs them too, but may skip them.
conformance:
	CI=true go test ./internal/dev/e2e -run '^TestConformance$$' -count=1 -v

lint:
	go vet ./...
	golangci-lint run ./...
	shellcheck .ci/* $(CLIENTS_DIR)/offline internal/cli/hook/prefix.sh
	flake8 $(PYTHON_DIRS)
	mypy --strict --ignore-missing-imports --cache-dir /dev/null $(PYTHON_DIRS)
	cd $(NODE_DIR) && node_modules/.bin/eslint . && node_modules/.bin/tsc --noEmit
	$(NODE_DIR)/node_modules/.bin/eslint --config $(NODE_DIR)/eslint.config.mjs internal/cli/hook

# ONLY=regexp picks benchmarks. fastmcp takes part if FASTMCP_PYTHON can import it.
FASTMCP_PYTHON ?= python3
benchmark-speed:
	CGO_ENABLED=0 FASTMCP_PYTHON='$(FASTMCP_PYTHON)' go test ./benchmarks/speed -run '^$$' -bench '$(or $(ONLY),.)' -benchtime 1x -timeout 1h

benchmark-soak:
	go test ./benchmarks/soak -run '^$$' -bench . -benchtime 1x -timeout 1h

benchmark-team:
	go test ./benchmarks/team -run '^$$' -bench . -benchtime 1x

# CASES=folder measures cases of your own in place of the corpus, and BUILDS=folder logs of failed builds.
# MODEL=name adds an installed model, and headroom takes part if HEADROOM_PYTHON names a Python that has it.
benchmark-gateway:
	@go run ./benchmarks/scorecard -cases '$(CASES)' -builds '$(BUILDS)' -model '$(MODEL)' -headroom '$(HEADROOM_PYTHON)'
	go test ./firewall -run '^$$' -bench 'Summarize/./10MB' -benchtime 5x

# SETS=folder measures sets of your own, and CATALOGS=folder the doubts over snapshots.
# MODEL=name adds an installed model, or with EMBEDDINGS=url that of an endpoint.
benchmark-routing:
	@go run ./benchmarks/routing -sets '$(SETS)' -catalogs '$(CATALOGS)' -embeddings '$(EMBEDDINGS)' -model '$(MODEL)'

gateway-scorecard:
	go run ./benchmarks/scorecard -model '$(MODEL)' -headroom '$(HEADROOM_PYTHON)' > benchmarks/gateway_scorecard.tmp
	mv benchmarks/gateway_scorecard.tmp benchmarks/gateway_scorecard.md

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
dist:
	go run ./internal/dev/dist $(if $(VERSION),-version $(VERSION)) $(PLATFORMS)

clean:
	rm -rf bin dist
