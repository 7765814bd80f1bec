CARGO ?= cargo
OPERATORS := rsm svc-merger pxc ndb
CRDS := deploy/chart/quorate/crds
DEMOS := simulator/scenarios/rsm/etcd-grows-shrinks-fails-over-and-updates.yaml \
         simulator/scenarios/svc-merger/blue-green-and-back.yaml \
         simulator/scenarios/pxc/failover-and-full-recovery.yaml \
         simulator/scenarios/ndb/a-rolling-restart-and-an-online-add.yaml

# The whole workspace, so that every target shares one build of the dependencies.
BUILD := $(CARGO) build --locked --workspace --all-targets
BIN = $(shell $(CARGO) metadata --format-version 1 --no-deps | sed 's/.*"target_directory":"\([^"]*\)".*/\1/')/debug

SIM := $(CARGO) run --locked --release -p quorate-sim --
# Each word is one soak, and a plus joins the files of one manifest.
SOAKED_rsm := $(foreach engine,etcd valkey postgres,operators/rsm/examples/$(engine).yaml)
SOAKED_svc-merger := operators/svc-merger/examples/apps.yaml+operators/svc-merger/examples/merge.yaml
SOAKED_pxc := operators/pxc/examples/cluster.yaml
SOAKED_ndb := operators/ndb/examples/cluster.yaml
SOAKED = $(foreach operator,$(or $(ONLY),$(OPERATORS)),$(SOAKED_$(operator)))

# `make lint` checks that the chart takes Kubernetes 1.30 and refuses 1.29. svc-merger is left out, because its
# admission policy would refuse 1.29 by itself.
TEMPLATE_FOR := helm template deploy/chart/quorate --set svcMerger.enabled=false --kube-version

.PHONY: help demo test crashes explore soak bugs bench check lint crds manifests compat e2e images build

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: ## Show the operators' main flows on the simulator, as a timeline
	@$(CARGO) run --locked --profile demo -p quorate-sim -- run $(DEMOS)

# The tests of `serve` mostly wait in real time, so they run beside the others.
test: ## Run the unit tests and the simulator scenarios, with crashes in the short flows
	$(CARGO) test --locked --workspace --no-run
	$(CARGO) test --locked --workspace --test serve & $(CARGO) test --locked --workspace; status=$$?; wait $$! && exit $$status

crashes: ## Play the main flows of rsm and pxc with a crash after each write
	$(CARGO) test --locked --workspace --test scenarios -- --ignored

explore: ## Play every scenario under every mishap, and then soak the examples [ONLY=rsm|svc-merger|pxc|ndb] [FOR=10m]
	$(SIM) explore simulator/scenarios/$(ONLY)
	$(MAKE) soak

soak: ## Play fresh seeds of random faults and edits on each example [ONLY=rsm|svc-merger|pxc|ndb] [FOR=10m]
	@test -n "$(SOAKED)" || { echo "ONLY=$(ONLY) is no operator. Choose from: $(OPERATORS)"; exit 2; }
	$(foreach files,$(SOAKED),$(SIM) soak --for $(or $(FOR),10m) $(subst +, ,$(files)) &&) true

bugs: ## Check that a soak finds each of the deliberate bugs in simulator/bugs [ONLY=NAME]
	simulator/bugs/run $(ONLY)

bench: ## Measure the figures in docs/performance.md [ONLY=rsm|svc-merger|pxc|ndb|backup|machines|start|memory|unrelated-pods|scale|rest|fleet|flow|simulator]
	ONLY="$(ONLY)" e2e/bench

check: build ## Check formatting, lints, the simulator's rustdoc, and that generated files are current
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CARGO) clippy --locked --workspace --test '*' -- -D warnings
	RUSTDOCFLAGS=-Dwarnings $(CARGO) doc --locked -p quorate-simulator --features v1_34 --no-deps
	@for operator in $(OPERATORS); do \
	  "$(BIN)/$$operator-operator" crd | cmp -s - $(CRDS)/$$operator.yaml && \
	  "$(BIN)/examples/field_reference" < $(CRDS)/$$operator.yaml | cmp -s - docs/fields/$$operator.md || \
	    { echo "$(CRDS)/$$operator.yaml or docs/fields/$$operator.md is out of date: run make crds"; exit 1; }; \
	done
	deploy/plain-manifests check
	for patch in simulator/bugs/*.patch; do git apply --check $$patch || exit 1; done

lint: ## Check the chart, the alerts and the workflows, with helm, promtool and actionlint
	helm lint --strict deploy/chart/quorate --set metrics.serviceMonitor.enabled=true,metrics.prometheusRule.enabled=true \
	  --set metrics.podMonitor.enabled=true,metrics.dashboard.enabled=true
	$(TEMPLATE_FOR) 1.30.0 >/dev/null
	! $(TEMPLATE_FOR) 1.29.0 >/dev/null 2>&1
	promtool test rules deploy/alerts-test.yaml
	actionlint

crds: build ## Write the chart's CRDs and the field reference from the Rust types
	for operator in $(OPERATORS); do \
	  "$(BIN)/$$operator-operator" crd > $(CRDS)/$$operator.yaml && \
	  "$(BIN)/examples/field_reference" < $(CRDS)/$$operator.yaml > docs/fields/$$operator.md || exit 1; \
	done

manifests: ## Write deploy/manifests from the chart, with helm
	deploy/plain-manifests write

compat: ## Compare with the originals' CRDs and manifests in UPSTREAM=DIR
	@test -d "$(UPSTREAM)" || { echo "usage: make compat UPSTREAM=DIR (see CONTRIBUTING.md)"; exit 2; }
	QUORATE_UPSTREAM="$$(cd "$(UPSTREAM)" && pwd)" $(CARGO) test --locked --workspace --test compat -- --show-output

e2e: ## Test on a kind cluster with real engines [ONLY=rsm|svc-merger|pxc|ndb|backup|monitoring|tutorial|examples|install|upgrade|machines|conformance]
	ONLY="$(ONLY)" e2e/run

images: ## Build the images, with only Docker [REGISTRY=... TAG=... PLATFORMS=... PUSH=1]
	REGISTRY="$(REGISTRY)" TAG="$(TAG)" PLATFORMS="$(PLATFORMS)" PUSH="$(PUSH)" deploy/build-images

build:
	@$(BUILD)
