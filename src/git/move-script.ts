import { FINGERPRINT_FORMAT } from './file-keyed-cache.ts';

export const WRONG_BRANCH_STATUS = 75;

/**
 * Updates a branch and a subset of the index together, which no Git command does. It holds `index.lock` and
 * completes without the daemon. Every step that can fail precedes the ref update.
 *
 * Each `update-index` rewrites the whole index, and cannot set an entry's id and stat data together. So the
 * entries are first read from the worktree, in one write, and kept if they match the commit. The arguments
 * are a pathspec that covers them. `move-head.ts` populates the directory `$WORK`.
 */
export const MOVE_SCRIPT = `
exec >"$WORK/errors" 2>&1
trap '' HUP INT TERM
set -C
true >"$INDEX.lock"
trap 'rm -f "$INDEX.lock"' EXIT
read -r head <"$HEAD_FILE" && [ "$head" = "ref: $REF" ] ||
  [ "$(git symbolic-ref -q HEAD)" = "$REF" ] || exit ${WRONG_BRANCH_STATUS}
export GIT_INDEX_FILE="$WORK/index"

# Linked, not copied: Git replaces the index by rename, and detects racily clean entries by its mtime.
link_index() {
  [ ! -e "$GIT_INDEX_FILE" ] || rm "$GIT_INDEX_FILE"
  [ ! -e "$INDEX" ] || ln "$INDEX" "$GIT_INDEX_FILE" || cp -p "$INDEX" "$GIT_INDEX_FILE"
}
# Git dies of SIGBUS, and leaves its lock, if a file is truncated while it is being hashed.
remove_lock() {
  rm -f "$GIT_INDEX_FILE.lock"
}
update_from_worktree() {
  [ -s "$WORK/unflagged" ] &&
    git update-index --add --remove --replace --info-only -z --stdin <"$WORK/unflagged" &&
    git diff-index --cached --quiet --ignore-submodules=none "$TO" "$@"
}
update_from_commit() {
  [ ! -s "$WORK/entries" ] || git update-index -z --index-info <"$WORK/entries"
  [ ! -s "$WORK/skipped" ] || git update-index -z --skip-worktree --stdin <"$WORK/skipped"
  if [ -n "$REFRESH_ALL" ]; then
    git update-index -q --unmerged --ignore-submodules --refresh || remove_lock
  elif [ -s "$WORK/refreshed" ]; then
    git add --refresh --pathspec-file-nul --pathspec-from-file=- <"$WORK/refreshed" || remove_lock
  fi
  [ ! -s "$WORK/assumed" ] || git update-index -z --assume-unchanged --stdin <"$WORK/assumed"
}

link_index
update_from_worktree "$@" 2>/dev/null || { remove_lock; link_index; update_from_commit; }
# A file rewritten just after it was hashed can keep its stat data. Backdating the index to before the hashing
# makes that entry racily clean, so Git compares its content.
[ ! -e "$GIT_INDEX_FILE" ] || [ "$GIT_INDEX_FILE" -ef "$INDEX" ] || touch -r "$INDEX.lock" "$GIT_INDEX_FILE"
git update-ref -m "hive: moving to $TO" "$REF" "$TO" "$FROM"
stat -c '${FINGERPRINT_FORMAT}' "$INDEX" "$GIT_INDEX_FILE" >"$WORK/fingerprints" 2>/dev/null || true
[ ! -e "$GIT_INDEX_FILE" ] || [ "$GIT_INDEX_FILE" -ef "$INDEX" ] || mv -f "$GIT_INDEX_FILE" "$INDEX"
# Without its directory, a new submodule counts as deleted, and the next "git commit -a" would drop it.
[ ! -s "$WORK/submodules" ] || GIT_INDEX_FILE="$INDEX" git checkout-index -q -z --stdin <"$WORK/submodules" || true
`;
