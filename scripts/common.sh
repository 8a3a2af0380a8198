# shellcheck shell=bash
# Sourced by the other scripts: where things live, and how stages are reported.
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
cache=${TRAININGJOB_CACHE:-$HOME/.cache/trainingjob-operator}
export PATH=$cache/kubernetes/bin:$PATH:/usr/sbin:/sbin

# shellcheck disable=SC2034
readonly root chart=$root/helm/trainingjob-operator image=localhost/trainingjob-operator

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment at the top of the calling script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
}

need_root() { # what for
  ((EUID == 0)) || die "$1 needs root: run this with sudo."
}

stage() { # title command...
  local started=$SECONDS
  echo "==> $1"
  "${@:2}"
  echo "==> $1: $((SECONDS - started)) s"
}

declare -A background_pids=()

# Runs a stage beside the next ones, holding its output back until finish_stage.
start_stage() { # title command...
  mkdir -p "$root/build/logs"
  set -m # A process group of its own, so that stop_stages reaches its children.
  stage "$@" &>"$root/build/logs/$1.log" </dev/null &
  set +m
  background_pids[$1]=$!
}

finish_stage() { # title
  local status=0
  wait "${background_pids[$1]}" || status=$?
  unset 'background_pids[$1]'
  cat "$root/build/logs/$1.log"
  ((status == 0)) || die "the stage '$1' failed."
}

stop_stages() {
  local pid
  for pid in "${background_pids[@]}"; do kill -- "-$pid" 2>/dev/null || true; done
}

# Builds into build/KIND with clang. The kind "address" has ASan, UBSan and libFuzzer's coverage.
build_sanitized() { # address|thread target...
  local -A sanitizers=([address]="address,undefined,fuzzer-no-link" [thread]=thread)
  "$root/scripts/install" build sanitize
  [[ -e $root/build/$1/build.ninja ]] || cmake -S "$root" -B "$root/build/$1" -G Ninja \
    -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_FLAGS_RELEASE="-O1 -gline-tables-only" \
    -DCMAKE_CXX_FLAGS="-w -fsanitize=${sanitizers[$1]} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
  cmake --build "$root/build/$1" --target "${@:2}"
}
