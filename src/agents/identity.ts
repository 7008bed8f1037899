import type { GitEffect } from '../git/command-effect.ts';

/** Identifies a process. Includes the start time because pids are reused. */
export interface ProcessId {
  readonly pid: number;
  readonly startTime: string;
}

export interface Actor {
  /** Unique on this machine while the actor lives: `claude-1`, `terminal-2`, or the value of HIVE_AGENT. */
  readonly name: string;
  readonly kind: 'agent' | 'terminal' | 'program' | 'named';
  /** The process whose exit ends the actor. Null for an actor that is defined only by its name. */
  readonly process: ProcessId | null;
}

export interface GitCommand {
  /** The outermost Git process with this effect. The command ends when it exits. */
  readonly process: ProcessId;
  readonly effect: GitEffect;
  /** For messages: `git stash`. */
  readonly title: string;
}

/** The resolved identity of one thread. */
export interface Identity {
  readonly actor: Actor;
  readonly pid: number;
  /** The highest-ranked Git command on this repo that the process is, or descends from as a hook or filter. */
  readonly git: GitCommand | null;
  /** Whether the process is Git itself, on any repo. */
  readonly isGit: boolean;
  /** False for Git and search tools, whose opens do not count as reads by the actor. */
  readonly countsAsRead: boolean;
  /** Whether the process runs under `hive run --force`. */
  readonly forced: boolean;
}

/** Stands for every caller whose process Hive cannot see. */
export const UNKNOWN_ACTOR: Actor = { name: 'unknown', kind: 'program', process: null };
