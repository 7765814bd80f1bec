CARGO ?= cargo
OPERATORS := rsm svc-merger pxc ndb
CRDS := deploy/chart/quorate/crds
DEMOS := simulator/scenarios/rsm/etcd-grows-shrinks-fails-over-and-updates.yaml \
         simulator/scenarios/svc-merger/blue-green-and-back.yaml \
         simulator/scenarios/pxc/failover-and-full-recovery.yaml \
         simulator/scenarios/ndb/a-rolling-restart-and-an-online-add.yaml

# Always the whole workspace, so that every target shares one build of the dependencies.
BUILD := $(CARGO) build --locked --workspace --all-targets
BIN = $(shell $(CARGO) metadata --format-version 1 --no-deps | sed 's/.*"target_directory":"\([^"]*\)".*/\1/')/debug

.PHONY: help demo test explore bench check crds compat e2e images build

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "  make %-8s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: build ## Show the operators' main flows on the simulator, as a timeline
	@"$(BIN)/quorate-sim" run $(DEMOS)

test: ## Run the unit tests and the simulator scenarios, with crashes in the main flows
	$(CARGO) test --locked --workspace

explore: ## Play every scenario under every crash, failed write and faulty watch [ONLY=rsm|svc-merger|pxc|ndb]
	$(CARGO) run --locked --release -p quorate-sim -- explore simulator/scenarios/$(ONLY)

bench: ## Measure the figures in the docs [ONLY=simulator|rsm]
	@case "$(ONLY)" in ""|simulator|rsm) ;; *) echo "ONLY=$(ONLY) is not a bench. Choose from: simulator rsm"; exit 2;; esac
	@# A missed target in one does not keep the other from running.
	@status=0; \
	[ "$(ONLY)" = rsm ] || $(CARGO) bench --locked -p quorate-sim --bench simulator || status=1; \
	[ "$(ONLY)" = simulator ] || ONLY=rsm BENCH=1 e2e/run || status=1; \
	exit $$status

check: build ## Check formatting, lints, and that generated files are current
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CARGO) clippy --locked --workspace --test '*' -- -D warnings
	@for operator in $(OPERATORS); do \
	  "$(BIN)/$$operator-operator" crd | cmp -s - $(CRDS)/$$operator.yaml || \
	    { echo "$(CRDS)/$$operator.yaml is out of date: run make crds"; exit 1; }; \
	done

crds: build ## Write the chart's CRDs from the Rust types
	for operator in $(OPERATORS); do "$(BIN)/$$operator-operator" crd > $(CRDS)/$$operator.yaml || exit 1; done

compat: ## Compare with the originals' CRDs and manifests in UPSTREAM=DIR
	@test -d "$(UPSTREAM)" || { echo "usage: make compat UPSTREAM=DIR (see docs/architecture.md)"; exit 2; }
	QUORATE_UPSTREAM="$$(cd "$(UPSTREAM)" && pwd)" $(CARGO) test --locked --workspace --test compat -- --show-output

e2e: ## Test on a kind cluster with real engines [ONLY=rsm|svc-merger|pxc|ndb|conformance]
	ONLY="$(ONLY)" e2e/run

images: ## Build the images [REGISTRY=... TAG=...]
	REGISTRY="$(REGISTRY)" TAG="$(TAG)" deploy/build-images

build:
	@$(BUILD)
