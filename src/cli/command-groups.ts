import * as claim from './commands/claim.ts';
import * as commit from './commands/commit.ts';
import * as conflicts from './commands/conflicts.ts';
import * as context from './commands/context.ts';
import * as demo from './commands/demo.ts';
import * as diff from './commands/diff.ts';
import * as doctor from './commands/doctor.ts';
import * as hook from './commands/hook.ts';
import * as host from './commands/host.ts';
import * as invite from './commands/invite.ts';
import * as join from './commands/join.ts';
import * as lease from './commands/lease.ts';
import * as leave from './commands/leave.ts';
import * as log from './commands/log.ts';
import * as mcp from './commands/mcp.ts';
import * as mount from './commands/mount.ts';
import * as note from './commands/note.ts';
import * as purge from './commands/purge.ts';
import * as release from './commands/release.ts';
import * as resolve from './commands/resolve.ts';
import * as run from './commands/run.ts';
import * as serve from './commands/serve.ts';
import * as setup from './commands/setup.ts';
import * as squash from './commands/squash.ts';
import * as status from './commands/status.ts';
import * as sync from './commands/sync.ts';
import * as tui from './commands/tui.ts';
import * as undo from './commands/undo.ts';
import * as unmount from './commands/unmount.ts';
import * as web from './commands/web.ts';
import * as why from './commands/why.ts';
import type { CommandGroups } from './program.ts';

/** In `hive --help` order. These modules load eagerly, so each imports expensive dependencies inside its action. */
export const COMMAND_GROUPS: CommandGroups = {
  Mounts: [mount, unmount, doctor],
  Inspection: [status, why, log, diff, tui, web, demo],
  Editing: [run, claim, release, commit, note, lease],
  History: [undo, squash, conflicts, resolve, purge],
  Teams: [host, invite, join, leave, serve, sync],
  Agents: [setup, context, hook, mcp],
};
