import { basename } from 'node:path';
import { pathToText } from '../core/path.ts';
import { sanitizeActorName } from './actor-name.ts';
import type { Invocation } from './invocation.ts';

/** The properties of a process's program that determine its identity. */
export interface Program {
  readonly name: string;
  /** From HIVE_AGENT or HIVE_ACTOR. */
  readonly explicitName: string | undefined;
  readonly agent: string | undefined;
  /** One process that serves several sessions of an agent. */
  readonly isSharedServer: boolean;
  /** The agent's session id and pid, if it exports them to its shells. */
  readonly sessionId: string | undefined;
  readonly agentPid: number | undefined;
  readonly isShell: boolean;
  /** The program starts unrelated programs, and belongs to none of their actors. */
  readonly isLauncher: boolean;
  readonly isSearchTool: boolean;
  /** Defined only for Git. */
  readonly git: Invocation | undefined;
}

/** Matches each agent by executable name or installation path. */
const AGENT_PATTERNS: readonly (readonly [agent: string, pattern: RegExp])[] = [
  ['claude', /(^|\/)claude$|\/@anthropic-ai\/claude-code\/cli$|\/claude\/versions\/[^/]+$/],
  ['gemini', /(^|\/)gemini$|\/@google\/gemini-cli\/dist\/index$/],
  ['codex', /(^|\/)codex(-\w+-unknown-linux-\w+)?$/],
  ['copilot', /(^|\/)copilot$|\/@github\/copilot\/(npm-loader|index)$/],
  ['cursor', /(^|\/)cursor-agent$|\/cursor-agent\/versions\/[^/]+\/index$/],
  ['devin', /(^|\/)devin$/],
  ['opencode', /(^|\/)\.?opencode$/],
  ['aider', /(^|\/)aider$/],
];
const INTERPRETER_PATTERN = /^(node(js)?|bun|python[\d.]*)$/;
const SHELL_PATTERN = /^-?((ba|da|z|k|a|c|tc|fi)?sh|env)$/;
const SEARCH_TOOL_PATTERN = /^(rg|[efu]?grep|ag|ack|fd(find)?|ast-grep)$/;
const LAUNCHER_PATTERN =
  /^(systemd|init|sshd(-session)?|crond?|gnome-shell|gnome-session.*|plasmashell|xfce4-(session|panel)|cinnamon|sway|i3|Hyprland|containerd-shim.*)$/;

export function identifyProgram(comm: string, invocation: Invocation): Program {
  const { argv, env } = invocation;
  // One binary can be several tools: Claude Code's is also its `rg`.
  const name = basename(argv[0] ?? '');
  const isSearchTool = SEARCH_TOOL_PATTERN.test(name) || SEARCH_TOOL_PATTERN.test(comm);
  const script = INTERPRETER_PATTERN.test(name)
    ? argv.slice(1).find((arg) => !arg.startsWith('-'))
    : undefined;
  const isHelper = isSearchTool || name === 'apply_patch' || argv[1]?.startsWith('--codex-run-as-');
  const agent = isHelper ? undefined : findAgent([comm, argv[0] ?? '', script ?? '']);
  return {
    name: sanitizeActorName(comm) ?? 'program',
    explicitName:
      sanitizeActorName(pathToText(env.HIVE_AGENT ?? '')) ??
      sanitizeActorName(pathToText(env.HIVE_ACTOR ?? '')),
    agent,
    isSharedServer: agent === 'codex' && argv.includes('app-server'),
    sessionId: env.CODEX_SESSION_ID,
    agentPid: Number(env.CLAUDE_PID ?? env.OPENCODE_PID) || undefined,
    isShell: SHELL_PATTERN.test(name),
    isLauncher: LAUNCHER_PATTERN.test(comm),
    isSearchTool,
    git: /^git(-|$)/.test(name) ? invocation : undefined,
  };
}

function findAgent(names: readonly string[]): string | undefined {
  const namesWithoutExtension = names.map((name) => name.replace(/\.(exe|[cm]?js)$/, ''));
  return AGENT_PATTERNS.find(([, pattern]) => namesWithoutExtension.some((name) => pattern.test(name)))?.[0];
}
