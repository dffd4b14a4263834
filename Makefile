LINT_VERSION := 2.12.2
LIVE_PORT ?= 15678
PACKAGES ?= ./...

TOOLS := $(CURDIR)/.ci/tools
LINT = PATH="$(TOOLS)/bin:$$PATH" golangci-lint

.PHONY: build test lint live

build:
	CGO_ENABLED=0 go build -trimpath -o sluice ./cmd/sluice

test:
	go test $(PACKAGES)

lint:
	@$(LINT) version --short 2>/dev/null | grep -qxF $(LINT_VERSION) || \
		micromamba create -y -q -p "$(TOOLS)" -c conda-forge golangci-lint=$(LINT_VERSION)
	go vet -tags live $(PACKAGES)
	$(LINT) run $(PACKAGES)

# Every test that needs the real n8n has the build tag live and a name that starts with TestLive.
live:
	scripts/n8n-lab run $(LIVE_PORT) go test -tags live -count=1 -run '^TestLive' $(PACKAGES)
