# shellcheck shell=bash
# Finds or installs the Hexagon toolchain. Writes only to the cache folder, and needs no root.
# A part counts as installed once its marker file exists, so an interrupted install starts over.

RUST=1.96.0 STD_LIBC=0.2.192 ZIG=0.17.1 JDK=25.0.2 CPU=hexagonv68 RUFF=0.17.8 MYPY=2.5.0
HOST=x86_64-unknown-linux-gnu
TOOLS=$(realpath -m "${HEXAGON_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/hexagon-tools}")

fail() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

# Writes a script that runs the given command with its own arguments appended.
write_wrapper() {
  local script=$1 word line=exec
  shift
  for word; do line+=" '${word//\'/\'\\\'\'}'"; done
  printf '#!/bin/sh\n%s "$@"\n' "$line" >"$script.$$"
  chmod +x "$script.$$"
  mv "$script.$$" "$script"
}

conda_install() {
  local part=$1
  shift
  micromamba create -y -q -p "$TOOLS/$part" -c conda-forge "$@" || fail "micromamba could not install $part"
}

pip_install() {
  local part=$1
  shift
  python3 -m pip --version >/dev/null 2>&1 || fail "installing $part needs pip: install python3-pip"
  python3 -m pip install -q --disable-pip-version-check --root-user-action=ignore --target "$TOOLS/$part" "$@" ||
    fail "pip could not install $*"
}

install_rust() {
  local own
  if have rustup && own=$(RUSTUP_AUTO_INSTALL=0 rustup run "$RUST" rustc --print sysroot 2>/dev/null) &&
    [[ -d $own/lib/rustlib/src && -x $own/bin/cargo-clippy && -x $own/lib/rustlib/$HOST/bin/llvm-objdump ]]; then
    cp -a "$own" "$TOOLS/rust" # A copy, because the sources are changed below.
  elif have micromamba; then
    conda_install rust --always-copy --no-deps "rust=$RUST" "rust-src=$RUST" "rust-std-$HOST=$RUST"
  elif have rustup; then
    RUSTUP_HOME=$TOOLS/rustup rustup toolchain install "$RUST" --no-self-update --profile minimal \
      --component rust-src,clippy,rustfmt,llvm-tools || fail "rustup could not fetch Rust $RUST; micromamba can too"
    mv "$TOOLS/rustup/toolchains/$RUST-$HOST" "$TOOLS/rust"
    rm -rf "$TOOLS/rustup"
  else
    fail "Rust $RUST is missing: install rustup or micromamba, and run this again"
  fi
  # The libc crate that std pins calls `__*_time64` symbols, which Hexagon's musl lacks.
  (cd "$TOOLS/rust/lib/rustlib/src/rust/library" &&
    PATH=$TOOLS/rust/bin:$PATH RUSTC_BOOTSTRAP=1 cargo update -q -p libc --precise "$STD_LIBC") ||
    fail "cargo could not fetch libc $STD_LIBC"
}

# Zig supplies clang, lld, and musl, libunwind and libc++ built for Hexagon.
install_zig() {
  local zig driver
  if ! zig=$(command -v zig) || [[ $("$zig" version) != "$ZIG" ]]; then
    pip_install zig --no-deps "ziglang==$ZIG"
    zig=$TOOLS/zig/ziglang/zig
  fi
  for driver in cc c++; do
    write_wrapper "$TOOLS/bin/hexagon-$driver" "$zig" "$driver" -target hexagon-linux-musl "-mcpu=$CPU" -O2
  done
}

install_jdk() {
  have micromamba || fail "JDK 25 is missing: point JAVA_HOME at one, or install micromamba, and run this again"
  conda_install jdk "openjdk=$JDK"
}

# QEMU 7.2 (Debian 12) refuses v68 binaries; its backports have QEMU 10, statically linked.
install_qemu() {
  local own suite mirror work=$TOOLS/qemu
  if own=$(command -v qemu-hexagon) && [[ $own != "$TOOLS"/* && $("$own" -cpu help) == *v68* ]]; then
    ln -sf "$own" "$TOOLS/bin/qemu-hexagon"
    return
  fi
  local advice="qemu-hexagon 10 or later is missing: install qemu-user, put it on PATH, and run this again"
  { have apt-get && grep -qx ID=debian /etc/os-release; } || fail "$advice"
  suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016 # apt expands this itself.
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $suite" | sed -n 1p)
  [[ $suite != bookworm ]] || suite+=-backports
  mkdir -p "$work/lists/partial"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$work/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::sourcelist=$work/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
  (cd "$work" && "${apt[@]}" update && "${apt[@]}" download "qemu-user/$suite" && dpkg -x qemu-user_*.deb root) ||
    fail "$advice"
  mv "$work/root/usr/bin/qemu-hexagon" "$TOOLS/bin/"
  rm -rf "$work"
}

install_linters() {
  pip_install linters "ruff==$RUFF" "mypy==$MYPY"
  write_wrapper "$TOOLS/bin/ruff" "$TOOLS/linters/bin/ruff"
  write_wrapper "$TOOLS/bin/mypy" env "PYTHONPATH=$TOOLS/linters" python3 -m mypy
}

install_shellcheck() {
  have shellcheck && return
  have micromamba || fail "shellcheck is missing: install it, or install micromamba, and run this again"
  conda_install shellcheck shellcheck
  write_wrapper "$TOOLS/bin/shellcheck" "$TOOLS/shellcheck/bin/shellcheck"
}

# Installs the named parts, unless they are there already. Concurrent runs take turns.
require() {
  local part
  for part; do
    [[ -e $TOOLS/.$part ]] && continue
    mkdir -p "$TOOLS/bin"
    (
      flock 9
      [[ -e $TOOLS/.$part ]] && exit
      echo "Installing $part into $TOOLS"
      rm -rf "${TOOLS:?}/$part"
      "install_$part"
      touch "$TOOLS/.$part"
    ) 9>"$TOOLS/.lock" >&2 </dev/null
  done
}

is_jdk_25() { [[ -x $1/bin/javac && -f $1/lib/modules ]] && grep -Eqs '^JAVA_VERSION="25[."]' "$1/release"; }

# Sets JAVA_HOME to the user's own JDK 25, or else to the one in the cache.
choose_jdk() {
  local javac
  if is_jdk_25 "${JAVA_HOME:-/}"; then
    JAVA_HOME=$(realpath -s "$JAVA_HOME")
  elif javac=$(command -v javac) && javac=$(realpath "$javac") && is_jdk_25 "${javac%/bin/javac}"; then
    JAVA_HOME=${javac%/bin/javac}
  else
    require jdk
    JAVA_HOME=$TOOLS/jdk/lib/jvm
  fi
}

# Installs what is missing, and sets ENVIRONMENT to the NAME=VALUE pairs that use it.
find_toolchain() {
  [[ $(uname -sm) == "Linux x86_64" ]] || fail "the toolchain needs Linux on x86-64, not $(uname -sm)"
  have cc || fail "a C compiler for the host is missing: install gcc or clang as cc"
  choose_jdk
  require rust zig qemu
  local flags="-C target-cpu=$CPU -C target-feature=+crt-static -C link-self-contained=no"
  flags+=" -C relocation-model=static"           # lld leaves position-independent thread-locals unresolved.
  flags+=" -C llvm-args=-enable-pipeliner=false" # LLVM 22's pipeliner miscompiles loop-carried memory dependences.
  # These keep each interpreter handler's address arithmetic, and its jump to the next handler, inside the handler.
  flags+=" -C llvm-args=-hexagon-commgep=false -C llvm-args=-tail-dup-pred-size=1000 -C llvm-args=-tail-dup-succ-size=1000"
  # shellcheck disable=SC2034 # The result.
  ENVIRONMENT=(
    "JAVA_HOME=$JAVA_HOME"
    "PATH=$ROOT/tools/linker:$TOOLS/bin:$TOOLS/rust/bin:$JAVA_HOME/bin:$PATH"
    "HEXAGON_OBJDUMP=$TOOLS/rust/lib/rustlib/$HOST/bin/llvm-objdump"
    RUSTC_BOOTSTRAP=1
    CARGO_TARGET_HEXAGON_UNKNOWN_LINUX_MUSL_LINKER=hexagon-link
    CARGO_TARGET_HEXAGON_UNKNOWN_LINUX_MUSL_RUNNER=qemu-hexagon
    "CARGO_TARGET_HEXAGON_UNKNOWN_LINUX_MUSL_RUSTFLAGS=$flags"
    "CARGO_TARGET_HEXAGON_UNKNOWN_LINUX_MUSL_RUSTDOCFLAGS=$flags"
  )
}
