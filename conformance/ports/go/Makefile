.PHONY: build lint test clean

build:
	go build -buildvcs=false -trimpath -o ../bin/tailseal-go ./cmd/tailseal

lint:
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "gofmt rejects: $$files" >&2; exit 1; }
	go vet -buildvcs=false ./...

test:
	go test -buildvcs=false ./...

clean:
	rm -f ../bin/tailseal-go
