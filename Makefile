VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PROGRAM := $(CURDIR)/bin/wikisync
BUILD   := CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.release=$(VERSION)'

# gRPC's tracing brings in templates, which keep the linker from dropping unused methods: 8 MB of the program.
export GOFLAGS += -tags=grpcnotrace

# SAMPLES names a folder of further bundles for test and interop.
export WIKISYNC_TEST_SAMPLES := $(abspath $(SAMPLES))

.PHONY: build test soak fleet bench-fleet mutate fuzz race lint lint-js cross demo demo-feishu bench interop interop-peers interop-hosts live-feishu live-git install dist clean

build:
	$(BUILD) -o '$(PROGRAM)' ./cmd/wikisync

# The test program is built with the tests' own settings, so that both share one compile.
test:
	go build -o '$(PROGRAM)-test' ./cmd/wikisync
	WIKISYNC_TEST_BINARY='$(PROGRAM)-test' go test -count=1 ./...

HISTORIES ?= 100000
SEED      ?= 1
KILLS     ?= 500
soak: build
	WIKISYNC_SIM_SEED=$(SEED) WIKISYNC_SIM_COUNT=$(HISTORIES) go test ./e2e/sim -run TestSeededHistories -count=1 -v -timeout 0
	WIKISYNC_TEST_BINARY='$(PROGRAM)' WIKISYNC_KILLS=$(KILLS) go test ./e2e/kill -count=1 -timeout 0

# These need etcd on PATH, and start it on loopback.
FLEET_ROUNDS ?= 200
fleet: build
	CI=true WIKISYNC_TEST_BINARY='$(PROGRAM)' FLEET_ROUNDS=$(FLEET_ROUNDS) go test -count=1 -v -timeout 0 ./internal/service/lease ./e2e/fleet

bench-fleet: build
	CI=true WIKISYNC_TEST_BINARY='$(PROGRAM)' go test ./e2e/fleet -run '^$$' -bench Fleet -benchtime 1x -timeout 0

mutate:
	go run ./e2e/sim/mutate

FUZZTIME ?= 30s
fuzz:
	scripts/fuzz.sh $(FUZZTIME)

# The packages that share state between goroutines. The daemon and the MCP server are tested
# through the program, so that is built with the detector.
race:
	go test -race -short ./syncer ./scheduler ./backends/feishu ./backends/feishu/internal/events ./internal/service/socket ./internal/store/watch ./internal/app/daemon/... ./internal/service/wiki/...
	go build -race -o '$(PROGRAM)-race' ./cmd/wikisync
	WIKISYNC_TEST_BINARY='$(PROGRAM)-race' go test -short -count=1 ./e2e/daemon ./e2e/page ./e2e/agents

# Unoptimized, since it only has to compile.
cross:
	GOOS=windows go build -gcflags='all=-N -l' -o /dev/null ./cmd/wikisync

lint:
	golangci-lint run ./...
	go vet ./...

# The hosts' plugins and their tests, and the status page's typed scripts. It installs no host.
lint-js: scripts/jscheck/node_modules
	scripts/jscheck/node_modules/.bin/biome ci --error-on-warnings --config-path=scripts/jscheck internal/service/agenthost/plugins e2e/interop/hosts/*.ts
	scripts/jscheck/node_modules/.bin/tsc -p scripts/jscheck
	scripts/jscheck/page.sh

demo: build
	scripts/demo.sh '$(PROGRAM)' remote.git
	go run ./internal/testkit/drivetest/serve scripts/demo-wiki.sh '$(PROGRAM)'

demo-feishu: build
	go run ./internal/testkit/drivetest/serve scripts/demo.sh '$(PROGRAM)' feishu:new/Handbook

# BENCH picks benchmarks by name, and SIZES the bundles, in concepts.
BENCH ?= OneShot|Daemon|Knowledge|WikiCalls
SIZES ?= 1000 10000
bench: build
	WIKISYNC_TEST_BINARY='$(PROGRAM)' WIKISYNC_BENCH_SIZES='$(SIZES)' \
		go test ./e2e/bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0

e2e/interop/node_modules scripts/jscheck/node_modules: %/node_modules: %/package.json
	cd $* && npm install && touch node_modules

e2e/interop/hosts/node_modules: e2e/interop/hosts/package.json | e2e/interop/node_modules
	cd e2e/interop && npm run install-hosts && touch hosts/node_modules

interop: interop-peers interop-hosts

interop-peers: build e2e/interop/node_modules
	cd e2e/interop && WIKISYNC_TEST_BINARY='$(PROGRAM)' npm test

# Needs chromium on PATH, for DSH's page.
interop-hosts: build e2e/interop/hosts/node_modules
	cd e2e/interop && WIKISYNC_TEST_BINARY='$(PROGRAM)' npm run test-hosts

live-feishu:
	@test -n "$$WIKISYNC_LIVE_FOLDER$$WIKISYNC_LIVE_WIKI" || { echo 'Set FEISHU_APP_ID, FEISHU_APP_SECRET, and WIKISYNC_LIVE_FOLDER to the link of a scratch folder or WIKISYNC_LIVE_WIKI to that of a scratch page.' >&2; exit 1; }
	go test ./backends/feishu -run TestLive -count=1 -v -timeout 2h

# Needs gitea and sshd on PATH; it starts both on loopback.
live-git:
	go test -tags live ./e2e/livegit -count=1 -v -timeout 20m

PREFIX ?= /usr/local
install: build
	packaging/install.sh '$(PROGRAM)' '$(DESTDIR)$(PREFIX)'

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist:
	scripts/dist.sh '$(VERSION)' $(PLATFORMS)

clean:
	rm -rf bin dist
