import { resolve } from 'node:path';
import { pathToText } from '../core/path.ts';
import { type GitEffect, classifyGitCommand } from '../git/command-effect.ts';
import { parseGitCommand } from '../git/command-line.ts';
import type { GitCommand } from './identity.ts';
import type { Invocation } from './invocation.ts';
import type { ProcessNode } from './process-tree.ts';
import { readWorkingDirectory } from './process.ts';
import type { BackingTree } from './backing-tree.ts';

/** Equal ranks keep a whole-tree command that runs `git checkout`, such as `bisect`, as one command. */
const EFFECT_RANK: Record<GitEffect, number> = { reading: 0, mutating: 1, 'whole-tree': 2, switch: 2 };

/** Finds the Git command on this repo that a process belongs to. */
export class GitCommandDetector {
  aliases: Record<string, string>;
  readonly #tree: BackingTree;
  readonly #cache = new WeakMap<ProcessNode, { directory: string; command: GitCommand | null }>();

  constructor(tree: BackingTree, aliases: Record<string, string>) {
    this.#tree = tree;
    this.aliases = aliases;
  }

  findHighestRankedCommand(ancestry: readonly ProcessNode[]): GitCommand | null {
    let highest: GitCommand | null = null;
    for (const node of ancestry) {
      const command = node.program.git && this.#getCommand(node, node.program.git);
      if (command && EFFECT_RANK[command.effect] >= EFFECT_RANK[highest?.effect ?? 'reading'])
        highest = command;
    }
    return highest;
  }

  #getCommand(node: ProcessNode, invocation: Invocation): GitCommand | null {
    const directory = readWorkingDirectory(node.stat.pid);
    if (directory === undefined) return null;
    // A detected command stays cached while it modifies the tree. A null result expires on chdir, as with
    // `-C`.
    const cached = this.#cache.get(node);
    if (cached && (cached.command || cached.directory === directory)) return cached.command;
    const command = this.#classifyCommand(node, invocation, directory);
    this.#cache.set(node, { directory, command });
    return command;
  }

  #classifyCommand({ stat }: ProcessNode, { argv, env }: Invocation, directory: string): GitCommand | null {
    const { directories, gitDir = env.GIT_DIR } = parseGitCommand(argv);
    // Git changes to the worktree root early, but its arguments are relative to its initial directory.
    const baseDirectories = [directory, resolve(directory, env.PWD ?? '', ...directories)];
    const targetsThisRepo = gitDir
      ? this.#tree.isGitDir(resolve(directory, gitDir)) ||
        (this.#tree.belongsToRepo(directory) && this.#tree.isGitDir(resolve(baseDirectories[1]!, gitDir)))
      : this.#tree.belongsToRepo(directory);
    if (!targetsThisRepo) return null;
    const isPath = (argument: string): boolean =>
      baseDirectories.some((baseDirectory) => this.#tree.hasPath(resolve(baseDirectory, argument))) &&
      !this.#tree.hasRef(argument);
    const { effect, title } = classifyGitCommand(argv, this.aliases, isPath);
    return { process: { pid: stat.pid, startTime: stat.startTime }, effect, title: pathToText(title) };
  }
}
