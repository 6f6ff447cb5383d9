# shellcheck shell=bash
# What every tool shares: the project's folders, the toolchain's environment, and the two launchers.
set -euo pipefail

ROOT=$(realpath "${BASH_SOURCE[0]%/*}/../..")
# shellcheck source=tools/lib/toolchain.sh
source "$ROOT/tools/lib/toolchain.sh"

HEXAGON=hexagon-unknown-linux-musl
FOR_HEXAGON=("-Zbuild-std=std,panic_unwind" --target "$HEXAGON")
declare -A LAUNCHER=([host]=$ROOT/target/bin/basalt [hexagon]=$ROOT/target/bin/basalt-qemu)
PROFILE=release

# Prints the calling script's opening comment.
usage() { sed -n '/^# shellcheck/q; 2,$s/^# //p' "$0"; }

use_toolchain() {
  find_toolchain
  export "${ENVIRONMENT[@]}" "CARGO_TARGET_DIR=$ROOT/target"
  # Each of these would replace the flags that Hexagon code needs in order to be right.
  unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS RUSTDOCFLAGS CARGO_ENCODED_RUSTDOCFLAGS
}

# Builds the launcher for `host` or `hexagon` with PROFILE. Silent if it is up to date.
build_launcher() {
  local options=() command=("$ROOT/target/$PROFILE/basalt")
  if [[ $1 == hexagon ]]; then
    options=("${FOR_HEXAGON[@]}")
    command=("$TOOLS/bin/qemu-hexagon" "$ROOT/target/$HEXAGON/$PROFILE/basalt")
    [[ -e ${command[1]} ]] || echo "Building Basalt for Hexagon; the first build takes several minutes" >&2
  fi
  (cd "$ROOT" && cargo build --profile "$PROFILE" "${options[@]}" -p basalt --bin basalt) </dev/null 2>&1 |
    sed -u '/^ *Finished /d' >&2
  mkdir -p "${LAUNCHER[$1]%/*}"
  write_wrapper "${LAUNCHER[$1]}" "${command[@]}" "--java-home=$JAVA_HOME"
}

# Builds target/lib/$1/libbasalt.a, for `host` or `hexagon`, with PROFILE.
build_library() {
  local options=() built=$ROOT/target/$PROFILE library=$ROOT/target/lib/$1/libbasalt.a objects ar=${HEXAGON_OBJDUMP%/*}/llvm-ar
  [[ $1 == host ]] || options=("${FOR_HEXAGON[@]}") built=$ROOT/target/$HEXAGON/$PROFILE
  (cd "$ROOT" && cargo build --quiet --profile "$PROFILE" "${options[@]}" -p basalt-jni) </dev/null
  [[ $built/libbasalt_jni.a -nt $library ]] || return 0
  mkdir -p "${library%/*}"
  if [[ $1 == host ]]; then
    cp "$built/libbasalt_jni.a" "$library"
    return
  fi
  # A C host links without hexagon-link, so the objects get its rewriting here.
  objects=$(mktemp -d)
  (cd "$objects" && "$ar" x "$built/libbasalt_jni.a" && hexagon-link --objects ./*.o && "$ar" rcs library ./*.o)
  mv "$objects/library" "$library"
  rm -r "$objects"
}

# Replaces this shell with a module of tests/harness, which then receives its signals.
exec_harness() {
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || fail "Python 3.11 or later is missing"
  PYTHONPATH=$ROOT/tests exec python3 -m "harness.$1" "${@:2}"
}

harness() { (exec_harness "$@"); }

# Runs a module of tests/harness on the VM that follows `--`, or else on the launcher for Hexagon
# with the options in DEFAULT_OPTIONS. A leading `--quick` selects that profile.
harness_on_vm() {
  local module=$1 word
  shift
  [[ ${1:-} != --quick ]] || { PROFILE=quick && shift; }
  use_toolchain
  for word; do
    case $word in -- | --help | -h) exec_harness "$module" "$@" ;; esac
  done
  build_launcher hexagon
  exec_harness "$module" "$@" -- "${LAUNCHER[hexagon]}" "${DEFAULT_OPTIONS[@]}"
}
DEFAULT_OPTIONS=()
