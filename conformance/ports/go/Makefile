.PHONY: build lint test package-test clean

build:
	go build -buildvcs=false -trimpath -o ../bin/tailseal-go ./cmd/tailseal
	CGO_ENABLED=0 go build -buildvcs=false -trimpath -o ../bin/tailseal-verify ./cmd/tailseal-verify

lint:
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "gofmt rejects: $$files" >&2; exit 1; }
	go vet -buildvcs=false ./...
	GOOS=windows go vet -buildvcs=false ./cmd/tailseal-verify
	cd acceptance && go vet -buildvcs=false ./...

# The tests in acceptance read files outside their module, which Go's cache of
# results does not watch. -count=1 turns that cache off.
test:
	go test -buildvcs=false ./...
	cd acceptance && go test -buildvcs=false -count=1 ./vectors

package-test:
	cd acceptance && go test -buildvcs=false -count=1 ./packaging

clean:
	rm -f ../bin/tailseal-go ../bin/tailseal-verify
