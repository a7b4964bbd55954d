#!/bin/sh
# Cargo runs rustc through this, since it has no stable way to give flags to single packages.

# What the copy of a port says of its files must name the user's. Lints have no business there, since
# the copy has less dead code and more that is public. A binary may ask for its name.
case "$CARGO_MANIFEST_DIR" in "${PYRITY_COPY:-none}"/*)
    set -- "$@" "--remap-path-prefix=$PYRITY_COPY=/" --cap-lints=allow
    export CARGO_BIN_NAME="${CARGO_BIN_NAME:-$CARGO_PKG_NAME}" ;;
esac

# Build scripts and macros are compiled without --target, and are left alone.
case " $* " in *" --target "*) ;; *) exec "$@" ;; esac

# The last flag wins, over whatever the user's Cargo configuration says.
set -- "$@" -Cpanic=unwind
[ "$PYRITY_PROFILE" = timing ] || set -- "$@" -Coverflow-checks=on

[ "$CARGO_PKG_NAME" = pyrity-harness ] &&
    set -- "$@" --cap-lints=allow --extern "pyrity_runtime=${0%/*}/libpyrity_runtime.rlib"

# An extension holds the functions that instrumented code calls, and must not get the shim's instead.
[ "$CARGO_CRATE_NAME" = pyrity_extension ] && exec "$@" -Copt-level=2 -Clink-arg=-Wl,-Bsymbolic

# A client with roots of its own trusts the stand-in instead. Such a build must never be shipped.
case "$CARGO_PKG_NAME $*" in "webpki-roots "*" pki_types="*)
    for word do
        shift
        case $word in */src/lib.rs) word=${0%/*}/roots.rs ;; esac
        set -- "$@" "$word"
    done ;;
esac

case " $PYRITY_OPTIMISED " in *" $CARGO_PKG_NAME "*) set -- "$@" -Copt-level=1 ;; esac

case " $PYRITY_INSTRUMENTED " in *" $CARGO_PKG_NAME "*)
    set -- "$@" -Cpasses=sancov-module \
        -Cllvm-args=-sanitizer-coverage-level=3 \
        -Cllvm-args=-sanitizer-coverage-inline-8bit-counters
    # The harness takes the counters and the operands itself. A program leaves its counters to the shim.
    if [ -z "$PYRITY_SHIM" ]; then
        set -- "$@" -Cllvm-args=-sanitizer-coverage-trace-compares -Cllvm-args=-max-loads-per-memcmp=0
    else
        set -- "$@" "-Clink-arg=$PYRITY_SHIM"
    fi ;;
esac
exec "$@"
