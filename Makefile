GOLANGCI_VERSION := v2.15.0
GOLANGCI := .bin/golangci-lint-$(GOLANGCI_VERSION)

.PHONY: build test race integration lint generate

build:
	CGO_ENABLED=0 go build -trimpath -o roce_exporter ./cmd/roce_exporter

test:
	go test ./...

race:
	go test -race ./...

# Needs root and the packages in .ci/packages.
integration:
	go test -tags integration -timeout 15m ./...

lint: $(GOLANGCI)
	@files=$$(gofmt -l .); [ -z "$$files" ] || { echo "not formatted: $$files"; exit 1; }
	go mod tidy -diff
	go vet -tags integration ./...
	$(GOLANGCI) run ./...

# Rewrites golden files, and then the generated pages that are made from them.
generate:
	go test $$(go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/internal\/golden[] ]/ {print $$1}') -update
	go test ./internal/project -update

$(GOLANGCI):
	GOBIN=$(CURDIR)/.bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
	mv .bin/golangci-lint $@
