BINARY := bin/contextweaver
NODE_DIR := internal/testbed/node
# CI passes -race.
TEST_FLAGS ?=

.PHONY: build demo test test-deps lint benchmark-speed clean

build:
	CGO_ENABLED=0 go build -trimpath -o $(BINARY) ./cmd/contextweaver

demo: build
	@$(BINARY) demo

# Tests that need a real part, such as npm's servers, are skipped without it; -v is how go test says which.
test:
	@mkdir -p bin
	@{ go test -v $(TEST_FLAGS) ./... 2>&1; echo $$? > bin/test.status; } | tee bin/test.log | grep -E '^(ok|FAIL|panic)|--- (FAIL|SKIP)|SKIPPED' || true
	@test "$$(cat bin/test.status)" = 0 || { grep -vE '^ *(=== |--- PASS|PASS$$|ok |\? )' bin/test.log | tail -n 300; exit 1; }

test-deps:
	cd $(NODE_DIR) && npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier

lint:
	go vet ./...
	golangci-lint run ./...

benchmark-speed:
	go test ./benchmarks/speed -run '^$$' -bench . -benchtime 3s

clean:
	rm -rf bin dist
