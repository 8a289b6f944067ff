#!/bin/sh
# Installs the library in a temporary folder, and builds the docs' examples against it in each way
# that a user can.
. tests/common.sh

WARNINGS="-Wall -Wextra -Wpedantic -Werror"
prefix=$work/moved

# dynamic_entry TAG FILE: the name of our library under that tag of an ELF file, if it is there.
dynamic_entry() {
    readelf --dynamic "$2" | sed -n "s/.*($1).*\[\(libtailseal.*\)\]/\1/p"
}

# check_example WHAT PROGRAM shared|static
check_example() {
    expect "$1, $3: output" "$(code_block text README.md)
exit 0" "$(outcome "$2")"
    needed=
    if [ "$3" = shared ]; then
        needed=libtailseal.so.1
    fi
    expect "$1, $3: linkage" "$needed" "$(dynamic_entry NEEDED "$2")"
}

# Builds from a copy, stages, and then moves the result. Whatever works after that does not depend
# on the prefix.
install_and_move() {
    copy_sources source
    quietly make -C source install PREFIX="$work/prefix" DESTDIR="$work/stage"
    expect "DESTDIR takes the whole install" "" "$(find . -maxdepth 1 -name prefix)"
    mv "stage$work/prefix" "$prefix"
    expect "PREFIX takes the whole install" "" "$(find stage ! -type d)"

    # As a packager would, after that first build. /usr is where CMake has its own idea of LIBDIR.
    quietly make -C source install PREFIX=/usr DESTDIR="$work/stage"
    expect "LIBDIR survives a change of PREFIX" stage/usr/lib/libtailseal.a \
        "$(find stage -name libtailseal.a)"
}

check_bad_prefixes() {
    for bad in relative ""; do
        outcome make -C source install PREFIX="$bad" DESTDIR="$work/refused" > refusal 2>&1
        expect "PREFIX='$bad' is refused, with the cause" "PREFIX must be an absolute path
exit 2" "$(grep -o -e 'PREFIX must be an absolute path' -e '^exit .*' refusal)"
    done
}

check_installed_files() {
    expect "only the public header is installed" tailseal.h "$(ls "$prefix/include")"
    expect "the licence is the project's" "$(cat "$port/../../../LICENSE")" \
        "$(cat "$prefix/share/doc/tailseal/LICENSE")"
    expect "soname" libtailseal.so.1 "$(dynamic_entry SONAME "$prefix/lib/libtailseal.so")"
    api=$(grep -o 'tailseal_[a-z_]*(' "$prefix/include/tailseal.h" | tr -d '(' | sort)
    expect "exactly the API is exported" "$api" \
        "$(nm --dynamic --defined-only "$prefix/lib/libtailseal.so" | awk '{ print $3 }' | sort)"
    expect "every function is documented" "$api" \
        "$(grep -o 'tailseal_[a-z_]*(' "$port/docs/api.md" | tr -d '(' | sort -u)"
}

# A subshell, so that these variables do not help the CMake builds.
use_pkg_config() (
    export PKG_CONFIG_PATH="$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
    shared=$(pkg-config --cflags --libs tailseal)
    static="-Wl,-Bstatic $(pkg-config --static --cflags --libs tailseal) -Wl,-Bdynamic"

    quietly $CC -std=c11 $WARNINGS example.c $static -o program
    check_example "pkg-config" ./program static

    export LD_LIBRARY_PATH="$prefix/lib"
    quietly $CC -std=c11 $WARNINGS example.c $shared -o program
    check_example "pkg-config" ./program shared
    quietly $CXX -std=c++11 $WARNINGS example.cpp $shared -o program
    check_example "pkg-config from C++" ./program shared

    code_block c docs/api.md > pieces.c
    quietly $CC -std=c11 $WARNINGS pieces.c $shared -o program
    expect "the API reference's example" unsupported "$(echo TAILSEAL/2 | ./program)"
)

# use_cmake NAME SOURCE SED_SCRIPT [CMAKE_OPTION...]: builds the README's project, as edited by the
# script, with a static twin of its program.
use_cmake() {
    name=$1 source=$2 edit=$3
    shift 3
    mkdir "$name"
    cp "$source" "$name"
    {
        code_block cmake README.md | sed "$edit"
        echo "add_executable(twin $source)"
        echo "target_link_libraries(twin PRIVATE tailseal::static)"
    } > "$name/CMakeLists.txt"
    quietly cmake -S "$name" -B "$name/build" "$@"
    quietly cmake --build "$name/build"
    check_example "$name" "$name/build/example" shared
    check_example "$name" "$name/build/twin" static
}

code_block c README.md > example.c
cp example.c example.cpp

install_and_move
check_bad_prefixes
mv source vendored # so that no installed file can depend on where the sources were
check_installed_files
use_pkg_config
use_cmake find_package example.c "" -DCMAKE_PREFIX_PATH="$prefix"
use_cmake find_package-c++ example.cpp 's/example C/example CXX/; s/example\.c/example.cpp/' \
    -DCMAKE_PREFIX_PATH="$prefix"
use_cmake add_subdirectory example.c 's|find_package.*|add_subdirectory(../vendored tailseal)|' \
    -DCMAKE_C_VISIBILITY_PRESET=hidden

mkdir parent-prefix
quietly cmake --install add_subdirectory/build --prefix "$work/parent-prefix"
expect "add_subdirectory adds nothing to the parent's install" "" "$(ls parent-prefix)"
