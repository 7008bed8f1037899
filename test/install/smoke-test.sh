#!/bin/sh
# Smoke test of the `hive` on the PATH, run in a new directory below the working directory.
set -eu
HOME=$(mktemp -d "$PWD/user-XXXXXX")
export HOME XDG_STATE_HOME="$HOME/state" XDG_CONFIG_HOME="$HOME/config" XDG_RUNTIME_DIR="$HOME" TMPDIR="$HOME"
cd
git config --global user.name 'Test User'
git config --global user.email test@example.com
git init -q -b main repo
hive mount repo mount --quiet-ms 600000 >/dev/null

echo alice | HIVE_AGENT=alice tee mount/a.txt >/dev/null
if echo bob | HIVE_AGENT=bob tee mount/a.txt >/dev/null 2>&1; then echo 'bob overwrote'; else echo 'bob was refused'; fi
hive tui | grep -q alice
hive unmount >/dev/null
git -C repo log --format='%(trailers:key=Hive-Actor,separator=%x2c)'
git -C repo show HEAD:a.txt
