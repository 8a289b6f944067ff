CFLAGS ?= -O2
FUZZ_SECONDS ?= 600
PREFIX ?= /usr/local
LIBDIR ?= lib

STRICT := -std=c11 -D_POSIX_C_SOURCE=200809L -Wall -Wextra -Wpedantic -Wconversion -Wshadow
SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
VECTORS := ../../../vectors/envelope
SHARED := tailseal.c $(wildcard *.h) Makefile
LINK = $(CPPFLAGS) $(STRICT) -o $@ $(filter %.c,$^) $(LDFLAGS) -lcrypto
TOOLS = CC="$(CC)" CXX="$(CXX)"

.PHONY: build sanitized lib install lint test vector-test package-test fuzz clean

build: ../bin/tailseal-c

sanitized: ../bin/tailseal-c-sanitized

# CMakeLists.txt describes the libraries and their install. These two targets only pass settings on.
# With an old cache, CMake would ignore a new CC, and could replace LIBDIR when PREFIX changes.
lib:
	rm -f out/cmake/CMakeCache.txt
	$(TOOLS) cmake -S . -B out/cmake -DCMAKE_INSTALL_PREFIX:PATH="$(PREFIX)" \
		-DCMAKE_INSTALL_LIBDIR:STRING="$(LIBDIR)" -DCMAKE_C_FLAGS="$(CPPFLAGS) $(CFLAGS)" \
		-DCMAKE_SHARED_LINKER_FLAGS="$(LDFLAGS)"
	cmake --build out/cmake

install: lib
	DESTDIR="$(DESTDIR)" cmake --install out/cmake

lint:
	clang-tidy --quiet $(wildcard *.c tests/*.c) -- -I. $(CPPFLAGS) $(STRICT)

test: out/test out/one_call ../bin/tailseal-c
	out/test
	out/one_call
	sh tests/adapter.sh
	$(TOOLS) sh tests/copied.sh

vector-test: out/vectors
	jq --raw-output --from-file tests/vectors.jq $(VECTORS)/manifest.json > out/vectors.txt
	out/vectors $(VECTORS) < out/vectors.txt

package-test: vector-test
	$(TOOLS) sh tests/package.sh
	$(TOOLS) sh tests/doc_commands.sh

fuzz: out/fuzz
	mkdir -p out/corpus
	out/fuzz -dict=fuzz.dict -max_total_time=$(FUZZ_SECONDS) -max_len=1024 -timeout=10 \
		-print_final_stats=1 -artifact_prefix=out/ out/corpus

clean:
	rm -rf out ../bin/tailseal-c ../bin/tailseal-c-sanitized

../bin/tailseal-c: main.c adapter.c $(SHARED) | ../bin
	$(CC) $(CFLAGS) $(LINK)

../bin/tailseal-c-sanitized: main.c adapter.c $(SHARED) | ../bin
	$(CC) $(SANITIZE) $(LINK)

out/test: test.c $(SHARED) | out
	$(CC) $(SANITIZE) $(LINK)

out/one_call out/vectors: out/%: tests/%.c $(SHARED) | out
	$(CC) $(SANITIZE) -I. $(LINK)

out/fuzz: fuzz.c $(SHARED) | out
	clang $(SANITIZE) -fsanitize=fuzzer $(LINK)

../bin out:
	mkdir -p $@
