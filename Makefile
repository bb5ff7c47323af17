# Static binaries, and one build cache for every target.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath
# Vetting is lint's job, and "go test" would do it again for every dependency.
# A failed test of the command leaves its output folder in _artifacts.
TEST := go test -vet=off -artifacts -outputdir "$(CURDIR)"

CLUSTER ?= auto
KUBERNETES ?=
FOCUS ?=
OUT ?= artifacts
# More flags for "shakedown run" or "shakedown report", as the shell would read them.
ARGS ?=
# What makes an offline kind cluster's commands root's, for a user who is not.
SUDO ?=
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# Users' values reach the command through the environment, unexpanded, so "$" and quotes in them stay text.
export E2E_CLUSTER := $(value CLUSTER)
export E2E_KUBERNETES := $(value KUBERNETES)
export E2E_FOCUS := $(value FOCUS)
export E2E_OUT := $(value OUT)
unexport CLUSTER KUBERNETES FOCUS OUT
RUN := bin/shakedown run --kubernetes "$$E2E_KUBERNETES" --focus "$$E2E_FOCUS" --out "$$E2E_OUT" $(ARGS)
OFFLINE := KUBERNETES="$$E2E_KUBERNETES" $(SUDO) hack/offline/run

.PHONY: build e2e e2e-offline join dist publish docs test test-unit test-integration test-browser test-install mutants mutants-embedded mutants-kind test-long \
	test-rehearsal test-differential test-fixes test-manual test-short-cuts test-short-cuts-small test-releases test-watch test-kind test-existing test-safety test-openstack provision devstack lint soak bench bench-large

build:
	go build -o bin/shakedown ./cmd/shakedown

e2e: build
	$(RUN) --cluster "$$E2E_CLUSTER"

# Like Colima, or Docker from snap, this run's engine mounts nothing from the temporary folder.
e2e-offline: build
	$(OFFLINE) sh -c 'PATH="$$PWD/hack/offline/sandboxed:$$PATH" exec "$$@" --node-image "$$SHAKEDOWN_NODE_IMAGE"' sh $(RUN) --cluster kind

# For shards that ran with OUT=artifacts/shard-I.
join: build
	bin/shakedown report "$$E2E_OUT"/shard-* --out "$$E2E_OUT" $(ARGS)

dist:
	hack/release/dist "$(DIST)" $(PLATFORMS)

publish:
	hack/release/publish "$(DIST)" "$${TAG:?name a tag that has been pushed}"

docs:
	$(TEST) -count 1 -run '^TestTheCatalogue' ./cmd/shakedown/app -update
	$(TEST) -count 1 -run '^TestThePublishedSchema' ./internal/specfile -update
	$(TEST) -count 1 -run '^TestTheSample' ./internal/snapshot -update

test: test-unit test-integration

# The race detector needs cgo, and by default waits a second as each package ends.
# Most of the time goes on linking, which is faster with less garbage collection.
test-unit: export CGO_ENABLED := 1
test-unit: export GORACE := atexit_sleep_ms=0
test-unit: export GOGC := 800
test-unit:
	SHAKEDOWN_TEST_TIER=unit $(TEST) -race -short -count 1 $$(go list ./... | grep -Ev '/(test|suites|docs/example.*)$$')

# The packages with a test that test-unit skips, one at a time: each starts a control plane, and some judge its timing.
test-integration:
	$(TEST) -short -p 1 -count 1 -timeout 30m ./test $$(go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | \
		awk '/testsupport\/tier/ && $$1 !~ /\/suites$$/ {print $$1}')
	go tool ginkgo --vet off --procs 4 --no-color --succinct ./suites

test-browser:
	$(TEST) -count 1 -tags browser ./internal/output/htmlreport

# It installs what is committed, where there is no route out.
test-install:
	go mod download
	$(OFFLINE) $(TEST) -count 1 -timeout 30m -tags install -run '^TestInstalled' ./test

# MUTANT is a pattern for the names of those to run. From its own folder, "go test" shows what the test prints.
mutants: mutants-embedded mutants-kind

mutants-embedded: PARALLEL ?= 4
mutants-embedded:
	cd test && $(TEST) -count 1 -timeout 30m -parallel $(PARALLEL) -run "^Test(EverySpecHasAMutant|Mutants)$$/($$MUTANT)"

mutants-kind:
	go mod download
	$(OFFLINE) env -C test $(TEST) -count 1 -timeout 30m -tags kind -run "^TestMutantsOnKind$$/($$MUTANT)"

test-long:
	$(TEST) -count 1 -timeout 30m -run '^Test(TheRegression|ASoak|AFaultThat|ACloudThatDies|ComparingReleases|TheUsersNightly)' ./test

# The rehearsals that "make test" has no time for, the rules' cases on a twin, and the observed clusters five times over.
test-rehearsal:
	$(TEST) -count 1 -timeout 30m ./internal/finding/rules -live
	$(TEST) -count 1 -timeout 30m -run '^TestRehears' ./test
	$(TEST) -count 4 -run '^TestRehearsalsAgree' ./test

test-manual:
	$(TEST) -count 1 -timeout 30m -run '^TestManual$$' ./test

# PARALLEL is above the number of cores, since a real drain mostly waits. SHRINK is the tries for each false verdict.
test-differential: COUNT ?= 200
test-differential: SEED ?= 1
test-differential: SHRINK ?= 20
test-differential: PARALLEL ?= 5
test-differential:
	cd test/differential && $(TEST) -count 1 -timeout 3h -tags differential -parallel $(PARALLEL) -clusters $(COUNT) -seed $(SEED) -shrink $(SHRINK) $(ARGS)

# Generated clusters that stall, really drained once their proved fixes have been applied with kubectl.
test-fixes: COUNT ?= 30
test-fixes: SEED ?= 1
test-fixes: PARALLEL ?= 4
test-fixes:
	cd test/differential && $(TEST) -count 1 -timeout 3h -tags differential -parallel $(PARALLEL) -run '^TestProvedFixes$$' -stalls $(COUNT) -seed $(SEED) $(ARGS)

# Generated clusters with planted faults, rehearsed by default and with --exhaustive. Short cuts begin at 20 NODES.
test-short-cuts: NODES ?= 100
test-short-cuts: COUNT ?= 20
test-short-cuts: SEED ?= 1
test-short-cuts:
	cd test && $(TEST) -v -count 1 -timeout 3h -run '^TestShortCuts' -large-nodes $(NODES) -large-clusters $(COUNT) -large-seed $(SEED) $(ARGS)

# 20 nodes are the fewest at which a short cut is taken.
test-short-cuts-small:
	$(MAKE) test-short-cuts NODES=20 COUNT=200 ARGS=-large-once

# The table of what each release removes, against each release's own programs, and "shakedown check" beside kubent.
test-releases: bin/peers
	cd test && PATH="$(CURDIR)/bin/peers/bin:$$PATH" $(TEST) -v -count 1 -timeout 60m -tags releases -run '^TestReleases' $(ARGS)

# CHURN is how long the watch's heap is followed.
test-watch: CHURN ?= 1h
test-watch:
	cd test && $(TEST) -v -count 1 -timeout 100m -run '^TestWatchMemory' -churn $(CHURN)

bin/peers:
	$$(command -v micromamba || echo conda) create --yes --quiet --prefix "$(CURDIR)/$@" --override-channels --channel conda-forge \
		kube-no-trouble==0.7.3 kubernetes-helm==3.19.0

# The tests are compiled where there is no route out.
test-kind:
	go mod download
	$(OFFLINE) $(TEST) -count 1 -timeout 45m -tags kind -run '^TestKind' ./test

test-existing:
	$(OFFLINE) $(TEST) -short -count 1 -timeout 30m -tags kind -run '^TestKindAsAnExistingCluster$$' ./test

test-safety:
	$(TEST) -count 1 -parallel 4 -timeout 45m -run '^TestExisting' ./test

test-openstack:
	hack/openstack/run $(TEST) -p 1 -count 1 -tags openstack -run '^Test(Contract|ZunClient)' ./internal/openstack/standin ./test

# What the tests need of a Debian machine, ahead of their first run.
provision:
	hack/install-packages chromium gcc libc6-dev
	hack/openstack/install
	$(OFFLINE) true

devstack:
	hack/devstack/install

# A cache shared between checkouts replays findings at another's paths, where no "nolint" can be read.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint: bin/golangci-lint bin/actionlint
	bin/actionlint .github/workflows/*.yml docs/nightly.yaml
	go vet -tags kind,openstack,bench,browser,install,differential,releases ./...
	bin/golangci-lint run
	cd hack/offline/coredns && go vet . && $(CURDIR)/bin/golangci-lint run

bin/golangci-lint:
	hack/install-tool $(CURDIR)/bin github.com/golangci/golangci-lint/v2/cmd/golangci-lint 2.12.2

bin/actionlint:
	hack/install-tool $(CURDIR)/bin github.com/rhysd/actionlint/cmd/actionlint 1.7.12

soak: COUNT ?= 50
soak: BUSY ?= 10
soak: RELEASES ?= 1.31.4 1.23.6
soak: build
	hack/soak $(COUNT) $(BUSY) $(RELEASES)

bench: build
	hack/bench/run

bench-large: build bin/shakedown-released
	BENCH_TOOLS=$(CURDIR)/bin $(TEST) -tags bench -bench '$(or $(BENCH),Large)' -benchtime 1x -timeout 2h ./hack/bench

# The yardstick of a rehearsal's speed.
bin/shakedown-released:
	mkdir -p bin/_released
	git archive 636db9f | tar -x -C bin/_released
	go build -C bin/_released -o ../shakedown-released ./cmd/shakedown
	rm -r bin/_released
