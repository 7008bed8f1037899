import type { Path } from '../../core/path.ts';
import type { CommitId } from '../../git/repo.ts';
import type { MachineMessage, MessageOf } from '../../protocol/messages.ts';

declare const clearance: unique symbol;

/** A value that may leave the machine. Only `privacy/` creates one. */
type Cleared<Value, Kind> = Value & { readonly [clearance]: Kind };

export type ClearedPath = Cleared<Path, 'path'>;
export type ClearedText = Cleared<string, 'text'>;
/** A commit whose whole history may go to `Audience`. */
export type ClearedCommit<To extends Audience = 'team'> = Cleared<CommitId, To>;
export type Audience = 'team' | 'remote';

type Message<Type extends MachineMessage['type'], Fields = unknown> = Type extends unknown
  ? Omit<MessageOf<MachineMessage, Type>, keyof Fields> & Fields
  : never;

/** The messages that `Egress.send` takes. Any other needs a method of `Egress` with its own check. */
export type ClearedMessage =
  | Message<'leave' | 'cancel' | 'renew' | 'delegation-returned' | 'release-commit-lease' | 'fetch'>
  | Message<
      'lock' | 'locks-acquired' | 'unlock' | 'acquire-commit-lease' | 'release',
      { paths: ClearedPath[] }
    >
  | Message<'claim', { paths: ClearedPath[]; intent: ClearedText }>
  | Message<'purge', { path: ClearedPath }>;
