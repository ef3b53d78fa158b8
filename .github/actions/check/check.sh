#!/usr/bin/env bash
# Checks the project in the working folder with the plugin-gen that the first argument names.
set -euo pipefail

# A version is compared with every earlier one, so the history has to be whole.
if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
  git fetch --quiet --unshallow
fi
options=()
if [ "${RELEASED:-}" = true ]; then
  options+=(--released)
fi
if [ -n "${GITHUB_BASE_REF:-}" ]; then
  base="origin/$GITHUB_BASE_REF"
  git rev-parse --quiet --verify "$base" >/dev/null || git fetch --quiet origin "$GITHUB_BASE_REF:refs/remotes/$base"
  # The summary comes first, so that a pull request that fails still has one.
  "$1" diff "$(git merge-base "$base" HEAD)" --markdown >>"$GITHUB_STEP_SUMMARY"
  options+=(--base "$base")
fi
"$1" check ${options[@]+"${options[@]}"}
