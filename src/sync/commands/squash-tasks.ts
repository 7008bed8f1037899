import { groupBy } from '../../core/batches.ts';
import type { Path } from '../../core/path.ts';
import type { CommitId, CommitInfo, Repo } from '../../git/repo.ts';
import { formatCommitMessage, formatPath, formatPathList, formatSubject } from '../model/format.ts';

/** The subject of an auto-commit without an intent. */
const FILE_LIST_SUBJECT = /^(?:Add|Update|Delete) (.+?)(?: and \d+ more)?$/;

export interface Task {
  readonly commits: readonly CommitInfo[];
  readonly paths: readonly Path[];
  readonly message: string;
}

type TaskRepo = Pick<Repo, 'pickPaths' | 'diff' | 'merge'>;

/** A task is one actor's commits with the same subject, or all of those whose subject only lists files. */
export function groupTasks(run: readonly CommitInfo[]): Task[] {
  const groups = groupBy(run, (commit) => `${commit.actors.join()}\n${getCustomSubject(commit) ?? ''}`);
  return [...groups.values()].map((commits) => createTask(commits, getCustomSubject(commits[0]!)));
}

function getCustomSubject({ subject, paths }: CommitInfo): string | undefined {
  const list = FILE_LIST_SUBJECT.exec(subject)?.[1];
  const isFileList =
    list && paths.some((path) => `, ${list}, `.includes(`, ${formatSubject(formatPath(path))}, `));
  return isFileList ? undefined : subject;
}

export function createTask(commits: readonly CommitInfo[], text: string | undefined): Task {
  const paths = [...new Set(commits.flatMap((commit) => commit.paths))];
  const actors = [...new Set(commits.flatMap((commit) => commit.actors))];
  return {
    commits,
    paths,
    message: formatCommitMessage(text ?? formatSubject(`Update ${formatPathList(paths)}`), actors),
  };
}

/** Builds a commit for each task that changes anything, oldest first, to replace `run`. */
export async function buildTaskCommits(
  repo: TaskRepo,
  run: readonly CommitInfo[],
  tasks: readonly Task[],
): Promise<CommitId[]> {
  return (await splitByLine(repo, run, tasks)) ?? splitByFile(repo, run, tasks);
}

/** Each task's commit holds only its own lines. Returns undefined if that does not give the same tree. */
async function splitByLine(
  repo: TaskRepo,
  run: readonly CommitInfo[],
  tasks: readonly Task[],
): Promise<CommitId[] | undefined> {
  const tasksByPath = groupBy(
    tasks.flatMap(({ paths }) => paths),
    (path) => path,
  );
  const commits: CommitId[] = [];
  let parent = run[0]!.parents[0] ?? null;
  for (const task of tasks) {
    const sharesFiles = task.paths.some((path) => tasksByPath.get(path)!.length > 1);
    const source = sharesFiles ? parent && (await rebaseTask(repo, task, parent)) : run.at(-1)!.id;
    if (!source) return undefined;
    const commit = await repo.pickPaths(parent, source, task.paths, task.message);
    if (commit) commits.push((parent = commit));
  }
  return (await repo.diff(parent, run.at(-1)!.id)).length === 0 ? commits : undefined;
}

/** Returns a commit with the task's changes on top of `ours`, or null if they do not apply there. */
async function rebaseTask(repo: TaskRepo, { commits }: Task, ours: CommitId): Promise<CommitId | null> {
  for (const { id, parents } of commits) {
    const { commit, conflicts } = await repo.merge({
      base: parents[0] ?? null,
      ours,
      theirs: id,
      parents: [ours],
      describe: { like: id },
    });
    if (conflicts.length > 0) return null;
    ours = commit;
  }
  return ours;
}

/** Each task takes its files as it last left them, in that order. The last task takes all that remains. */
async function splitByFile(
  repo: TaskRepo,
  run: readonly CommitInfo[],
  tasks: readonly Task[],
): Promise<CommitId[]> {
  const taskByLastCommit = new Map(tasks.map((task) => [task.commits.at(-1)!.id, task]));
  const lastCommits = run.map(({ id }) => id).filter((id) => taskByLastCommit.has(id));
  const head = run.at(-1)!.id;
  const commits: CommitId[] = [];
  for (const id of lastCommits) {
    const { paths, message } = taskByLastCommit.get(id)!;
    const parent = commits.at(-1) ?? run[0]!.parents[0] ?? null;
    const isLast = id === lastCommits.at(-1);
    const commit = await repo.pickPaths(
      parent,
      isLast ? head : id,
      isLast ? await repo.diff(parent, head) : paths,
      message,
    );
    if (commit) commits.push(commit);
  }
  return commits;
}
