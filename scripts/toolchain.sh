# shellcheck shell=bash
# Sourced by the other scripts. Each `need_*` function uses a suitable tool that is on PATH, or installs one,
# or exits with the command that the user has to run. Debian packages are installed system-wide, and rustup's
# in its own home. Everything else goes to `tools_directory`.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1
tools_directory="${SURFLET_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/surflet}"
# Cargo's directory is appended because a shell that has just installed rustup does not have it on PATH yet.
export PATH="$tools_directory/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"

WASM_TARGET=wasm32-unknown-unknown
MIN_RUST_VERSION=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
# The wasm-bindgen command must have exactly the version of the crate.
WASM_BINDGEN_VERSION=$(sed -n 's/^wasm-bindgen = "=\(.*\)"$/\1/p' Cargo.toml)
# Debian 12's wasm-opt 108 exports the wrong table from a module that has two, so the page does not start.
MIN_WASM_OPT_VERSION=116
MIN_SERVER_NODE_VERSION=18
MIN_PLAYWRIGHT_NODE_VERSION=20
MIN_PYTHON_VERSION=3.11

has_command() { command -v "$1" >/dev/null; }

# has_min_version COMMAND VERSION: whether the first number that `COMMAND --version` prints is at least VERSION.
has_min_version() {
  [[ "$("$1" --version 2>/dev/null)" =~ [0-9]+(\.[0-9]+)* ]] && printf '%s\n' "$2" "${BASH_REMATCH[0]}" | sort -C -V
}

# exit_with_remedy PROBLEM COMMAND: prints both, with COMMAND on a line of its own, and exits with status 1.
exit_with_remedy() {
  printf 'error: %s\nRun this command, and then try again:\n\n  %s\n\n' "$1" "$2" >&2
  exit 1
}

# run_installer COMMAND...: runs COMMAND with its output on stderr, and exits if it fails.
run_installer() {
  echo "Running: $*" >&2
  "$@" >&2 || exit_with_remedy "$1 failed with status $?. Its output is above." "$(printf '%q ' "$@")"
}

# --- Package managers

# format_apt_command PACKAGE...: prints the command with which the current user can install Debian packages.
format_apt_command() {
  if [[ "$(id -u)" == 0 ]]; then
    echo "apt-get update && apt-get install --yes $*"
  elif has_command sudo; then
    echo "sudo apt-get update && sudo apt-get install --yes $*"
  else
    echo "su - -c 'apt-get update && apt-get install --yes $*'"
  fi
}

# install_debian_packages PACKAGE...
install_debian_packages() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  [[ "$(id -u)" == 0 ]] || as_root=(sudo "${as_root[@]}")
  if ! has_command apt-get; then
    exit_with_remedy "missing packages: $*. The command is Debian's; adapt it to this system's package manager." \
      "$(format_apt_command "$@")"
  fi
  echo "Installing Debian packages: $*" >&2
  if ! { has_command "${as_root[0]}" && "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" apt-get install -qq --yes "$@"; } >&2; then
    exit_with_remedy "could not install the Debian packages: $*." "$(format_apt_command "$@")"
  fi
}

# is_environment_complete PREFIX PACKAGE...: whether an installation of exactly these packages finished in PREFIX.
is_environment_complete() { [[ -e "$1/.complete" && "$(<"$1/.complete")" == "${*:2}" ]]; }

# use_conda_environment NAME PACKAGE...: prepends an environment of conda-forge packages to PATH.
# Returns 1 if the environment does not exist and there is no micromamba to create it.
use_conda_environment() {
  local prefix="$tools_directory/$1"
  shift
  if ! is_environment_complete "$prefix" "$@"; then
    has_command micromamba || return 1
    rm -rf "$prefix"
    run_installer micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@"
    echo "$*" >"$prefix/.complete"
  fi
  export PATH="$prefix/bin:$PATH"
}

# use_npm_environment NAME PACKAGE...: prepends the commands of npm packages to PATH.
use_npm_environment() {
  local prefix="$tools_directory/$1"
  shift
  if ! is_environment_complete "$prefix" "$@"; then
    need_npm
    rm -rf "$prefix"
    run_installer npm install --prefix "$prefix" --no-audit --no-fund --ignore-scripts "$@"
    echo "$*" >"$prefix/.complete"
  fi
  export PATH="$prefix/node_modules/.bin:$PATH"
}

# use_pip_environment NAME PACKAGE...: prepends a virtual environment of Python packages to PATH.
use_pip_environment() {
  local prefix="$tools_directory/$1"
  shift
  if ! is_environment_complete "$prefix" "$@"; then
    need_python
    run_installer python3 -m venv --clear "$prefix"
    run_installer "$prefix/bin/pip" install --quiet "$@"
    echo "$*" >"$prefix/.complete"
  fi
  export PATH="$prefix/bin:$PATH"
}

# compile_cargo_tool CRATE@VERSION BINARY: builds without optimization, which takes about a third of the time.
compile_cargo_tool() {
  run_installer cargo install --locked --force --root "$tools_directory" --debug \
    --config profile.dev.debug=false --config profile.dev.debug-assertions=false --bin "$2" "$1"
  hash -r
}

# exit_without_micromamba PROBLEM: for a tool that only conda-forge can supply on this system.
exit_without_micromamba() {
  exit_with_remedy "$1 Put it on PATH, or install micromamba and open a new shell." \
    "$(format_curl_prerequisite)bash <(curl -fsSL https://micro.mamba.pm/install.sh)"
}

# Prints what must precede a command that uses curl, which a minimal Debian lacks.
format_curl_prerequisite() {
  has_command curl || echo "$(format_apt_command curl ca-certificates) && "
}

# --- Rust

is_rust_usable() {
  has_command cargo && has_min_version rustc "$MIN_RUST_VERSION" &&
    [[ -d "$(rustc --print target-libdir --target "$WASM_TARGET" 2>/dev/null)" ]]
}

# Adds the wasm target to rustup's active toolchain, or else installs the minimum version beside that toolchain.
# The user's default toolchain stays as it is.
use_rustup_toolchain() {
  has_command rustup || return 1
  has_min_version rustc "$MIN_RUST_VERSION" && rustup target add "$WASM_TARGET" >&2 && is_rust_usable && return
  rustup toolchain install "$MIN_RUST_VERSION" --no-self-update --profile minimal --target "$WASM_TARGET" >&2 || return 1
  export RUSTUP_TOOLCHAIN="$MIN_RUST_VERSION"
  # A distribution's older rustc may precede rustup's proxies on PATH.
  PATH="$(dirname "$(rustup which rustc)"):$PATH"
}

need_rust() {
  if ! is_rust_usable && ! use_rustup_toolchain &&
    ! use_conda_environment rust rust=1.96 "rust-std-$WASM_TARGET=1.96"; then
    local problem="Rust $MIN_RUST_VERSION or newer with the target $WASM_TARGET is required"
    if has_command rustup; then
      exit_with_remedy "$problem, and rustup could not install it. Its output is above." \
        "rustup toolchain install $MIN_RUST_VERSION --target $WASM_TARGET"
    fi
    exit_with_remedy "$problem. Debian 12 does not package it; rustup installs it." \
      "$(format_curl_prerequisite)curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y --target $WASM_TARGET"
  fi
  # rustc links native programs and build scripts with `cc`.
  has_command cc || install_debian_packages gcc libc6-dev
}

# Call after `need_rust`.
need_rust_linters() {
  cargo clippy --version &>/dev/null && cargo fmt --version &>/dev/null && return
  has_command rustup ||
    exit_with_remedy "cargo has no clippy or no rustfmt. Install them the way that Rust was installed." \
      "rustup component add clippy rustfmt"
  run_installer rustup component add clippy rustfmt
}

# An unrelated linter is also called `trunk`, so a minimum version would not identify this one.
is_trunk_usable() { [[ "$(trunk --version 2>/dev/null)" == "trunk 0.21."* ]]; }

# Provides Trunk and the two tools that it runs. Call after `need_rust`.
need_trunk() {
  if ! { is_trunk_usable && has_min_version wasm-opt "$MIN_WASM_OPT_VERSION"; } &&
    ! use_conda_environment trunk trunk=0.21 binaryen; then
    # This package is Binaryen compiled to WebAssembly. The `wasm-opt` crate would compile it from C++.
    if ! has_min_version wasm-opt "$MIN_WASM_OPT_VERSION"; then
      need_node
      use_npm_environment binaryen binaryen@121.0.0
    fi
    is_trunk_usable || compile_cargo_tool trunk@0.21.14 trunk
  fi
  # Neither Debian 12 nor conda-forge has a build of it.
  [[ "$(wasm-bindgen --version 2>/dev/null)" == "wasm-bindgen $WASM_BINDGEN_VERSION" ]] ||
    compile_cargo_tool "wasm-bindgen-cli@$WASM_BINDGEN_VERSION" wasm-bindgen
}

# --- Node.js

need_node() {
  has_min_version node "$MIN_SERVER_NODE_VERSION" || use_conda_environment node nodejs=22 ||
    install_debian_packages nodejs
  has_min_version node "$MIN_SERVER_NODE_VERSION" ||
    exit_without_micromamba "Node.js $MIN_SERVER_NODE_VERSION or newer is required."
}

# Debian packages npm separately from Node.js.
need_npm() {
  has_command npm || use_conda_environment node nodejs=22 || install_debian_packages npm
}

# Provides the packages of package.json, and a Node.js that can run Playwright.
need_node_modules() {
  need_node
  if ! has_min_version node "$MIN_PLAYWRIGHT_NODE_VERSION" && ! use_conda_environment node nodejs=22; then
    # Debian 12 has only Node.js 18. Its npm does not run on another build of Node.js, so npm is installed too.
    use_npm_environment npm-node "node-$(node -p 'process.platform + "-" + process.arch')@22" npm@10
  fi
  need_npm
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || run_installer npm ci --no-audit --no-fund
}

# --- Python, linters and the browser

# Debian packages `ensurepip`, which `venv` needs, separately from Python.
is_python_usable() { has_min_version python3 "$MIN_PYTHON_VERSION" && python3 -c 'import ensurepip' 2>/dev/null; }

need_python() {
  is_python_usable || use_conda_environment python python=3.12 || install_debian_packages python3-venv
  is_python_usable || exit_without_micromamba "Python $MIN_PYTHON_VERSION or newer with venv is required."
}

need_linters() {
  { has_command shellcheck && has_command actionlint; } ||
    use_conda_environment shell-linters shellcheck actionlint ||
    exit_without_micromamba "each of shellcheck and actionlint is required."
  use_pip_environment python-linters ruff==0.17.8 mypy==2.5.0 numpy==2.4.6
}

find_chromium() { type -P chromium || type -P chromium-browser || type -P google-chrome; }

# Exports CHROMIUM, the path of the browser that Playwright launches.
need_chromium() {
  if [[ -z "${CHROMIUM:-}" ]]; then
    find_chromium >/dev/null || install_debian_packages chromium
    CHROMIUM="$(find_chromium || true)"
  fi
  [[ -f "$CHROMIUM" && -x "$CHROMIUM" ]] ||
    exit_with_remedy "CHROMIUM=$CHROMIUM is not the path of Chromium or Chrome." "unset CHROMIUM"
  export CHROMIUM
}
