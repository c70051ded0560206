# shellcheck shell=bash
# Set-up shared by the scripts. It writes only to stderr and never reads stdin.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=${FLITWISE_BUILD_DIR:-$root/build}
[[ $build_dir == /* ]] || build_dir=$PWD/$build_dir
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

# Debian's names. "boost" stands for two packages whose names depend on the release.
build_packages=(g++ cmake ninja-build ccache pkg-config libsystemc-dev verilator boost libtomlplusplus-dev
  libcli11-dev libfmt-dev libcsv-dev libssl-dev libpugixml-dev libprotozero-dev zlib1g-dev libtbb-dev
  libgtest-dev libgmock-dev python3-pytest)
study_packages=(python3-distributed python3-pandas python3-plotly python3-nlopt)
# shellcheck disable=SC2034  # scripts/test installs these
test_packages=("${study_packages[@]}" yosys iverilog chromium chromium-driver python3-selenium dpkg-dev file valgrind
  openssl)
oldest_boost=1.81

say() { printf '%s\n' "$@" >&2; }

die() {
  say "$@"
  exit 1
}

has() { command -v "$1" >/dev/null; }

is_installed() {
  local pattern=$1 oldest=0 status version
  [[ $1 != boost ]] || pattern='libboost-json*-dev' oldest=$oldest_boost
  while read -r status version; do
    if [[ $status == installed ]] && dpkg --compare-versions "$version" ge "$oldest~"; then return 0; fi
  done < <(dpkg-query -W -f '${db:Status-Status} ${Version}\n' "$pattern" 2>/dev/null)
  return 1
}

# Prints the names that apt knows the given packages by, one a line.
apt_names() {
  local package version
  for package in "$@"; do
    if [[ $package != boost ]]; then
      echo "$package"
      continue
    fi
    version=$(LC_ALL=C apt-cache policy libboost-dev | awk '$1 == "Candidate:" && $2 ~ /^[0-9]/ { print $2 }')
    if dpkg --compare-versions "${version:-0}" ge "$oldest_boost"; then
      printf '%s\n' libboost-dev libboost-json-dev
    else
      printf '%s\n' "libboost$oldest_boost-dev" "libboost-json$oldest_boost-dev"
    fi
  done
}

# Installs those of the given packages that are missing. Without apt it does nothing, and the step that needs
# a package gives the advice.
install_missing() {
  has dpkg-query && has apt-get || return 0
  local package missing=() names as_root=(env DEBIAN_FRONTEND=noninteractive)
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    has sudo || die "Packages are missing and there is no sudo. As root, run:" \
      "  apt-get update && apt-get install $(apt_names "${missing[@]}" | xargs)"
    as_root=(sudo "${as_root[@]}")
  fi
  say "Installing what is missing: ${missing[*]}"
  # One unreachable source fails the update, though the others may well have everything.
  "${as_root[@]}" apt-get -q update >&2 </dev/null || say "Could not refresh every package list; going on."
  mapfile -t names < <(apt_names "${missing[@]}")
  # Two versions of Boost conflict, and removing one is the user's decision.
  "${as_root[@]}" apt-get -q install -y --no-remove --no-install-recommends "${names[@]}" >&2 </dev/null ||
    die "The installation failed. As root, run this, then try again:" "  apt-get install ${names[*]}"
}

die_with_requirements() {
  die "" "Could not configure the build. Flitwise needs a C++20 compiler, CMake 3.25, pkg-config, SystemC 2.3.4" \
    "(built as C++17, with its systemc.pc), Verilator 5, Boost $oldest_boost with Boost.JSON, toml++, CLI11, fmt," \
    "libcsv, pugixml, protozero, zlib, OpenSSL, oneTBB, GoogleTest with GoogleMock, and pytest. Install them with" \
    "your package manager, and name any unusual places in CMAKE_PREFIX_PATH and PKG_CONFIG_PATH."
}

# A build folder that exists keeps its generator and options.
configure() {
  local generator=()
  if [[ ! -f $build_dir/CMakeCache.txt ]] && has ninja; then generator=(-G Ninja); fi
  cmake -S "$root" -B "$build_dir" "${generator[@]}" >&2 </dev/null || die_with_requirements
}

# build TARGET: brings the target up to date.
build() (
  install_missing "${build_packages[@]}"
  mkdir -p "$build_dir"
  # Runs that start together take turns, since two builds in one folder would spoil each other's files.
  exec 9>"$build_dir/.lock"
  if has flock; then flock 9; fi
  [[ -f $build_dir/build.ninja || -f $build_dir/Makefile ]] || configure
  cmake --build "$build_dir" --parallel "$jobs" --target "$1" >&2 </dev/null || die "The build failed."
)

chosen_python() { sed -n 's/^FLITWISE_PYTHON:[A-Z]*=//p' "$build_dir/CMakeCache.txt"; }

# run_python MODULE ARGS...: runs a module of scripts/ with the interpreter that the build has chosen. Its first
# argument is the build folder.
run_python() { "$(chosen_python)" -B "$root/scripts/$1.py" "$build_dir" "${@:2}"; }
