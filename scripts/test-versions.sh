#!/usr/bin/env bash
# Runs the tests on other versions of PostgreSQL and Node, which micromamba fetches from conda-forge.
# Usage: scripts/test-versions.sh POSTGRESQL NODE [test files...]
set -euo pipefail
cd "$(dirname "$0")/.."
[ $# -ge 2 ] || { sed -n 's/^# Usage/Usage/p' "$0" >&2; exit 1; }
command -v micromamba >/dev/null || { echo "This needs micromamba: https://mamba.readthedocs.io" >&2; exit 1; }

prefix="${TMPDIR:-/tmp}/signalbox-versions/postgresql-$1-node-$2"
for part in "postgresql=$1" "nodejs=$2"; do
  # Apart, since the two may need different versions of one library.
  [ -d "$prefix/${part%=*}/bin" ] || micromamba create -qy -p "$prefix/${part%=*}" --override-channels -c conda-forge "$part"
done
shift 2

npm run --silent setup
export SIGNALBOX_PG_BIN="$prefix/postgresql/bin" PATH="$prefix/nodejs/bin:$PATH"
unset SIGNALBOX_TEST_DATABASE_URL
echo "$("$SIGNALBOX_PG_BIN/postgres" --version), Node $(node --version)"
node node_modules/vitest/vitest.mjs run "$@"
