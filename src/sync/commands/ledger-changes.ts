import { groupBy } from '../../core/batches.ts';
import { UserError } from '../../core/errors.ts';
import type { Path } from '../../core/path.ts';
import type { Content, Version } from '../../core/version.ts';
import type { LedgerEvent } from '../../protocol/ledger.ts';
import type { SyncServices } from '../engine/services.ts';
import { formatPath } from '../model/format.ts';

/** One actor's consecutive saves of one path. */
export interface ChangeStep {
  readonly path: Path;
  readonly before: Version | null;
  after: Version;
  readonly event: LedgerEvent;
}

export interface LoadedStep {
  readonly path: Path;
  readonly before: Content | null;
  readonly after: Content | null;
}

/** An actor on another machine may be named without its machine, unless one here has the same name. */
export async function resolveActorName({ ledger, names }: SyncServices, name: string): Promise<string> {
  let remoteName: string | undefined;
  for await (const event of ledger.log.readNewestFirst()) {
    if (!event.changes) continue;
    if (names.format(event) === name) return name;
    if (event.actor === name) remoteName ??= names.format(event);
  }
  return remoteName ?? name;
}

/** Returns the changes of `events`, oldest first. A save that continues the previous one is merged into it. */
export function listSteps(events: readonly LedgerEvent[]): ChangeStep[] {
  const steps: ChangeStep[] = [];
  const latest = new Map<Path, ChangeStep>();
  for (const event of events) {
    for (const change of event.changes ?? []) {
      const last = latest.get(change.path);
      if (last?.after === change.before) last.after = change.after;
      else latest.set(change.path, steps[steps.push({ ...change, event }) - 1]!);
    }
  }
  return steps.filter(({ before, after }) => before !== after);
}

/** A version that was never sent, such as a file's content before its first save, is looked up in Git. */
export async function loadSteps(
  { contents, blobFetcher, repo }: SyncServices,
  steps: readonly ChangeStep[],
): Promise<LoadedStep[]> {
  const load = async (
    { event, path }: ChangeStep,
    version: Version | null,
  ): Promise<Content | null | undefined> => {
    const content = version === null ? undefined : await blobFetcher.fetch(event, version);
    return content === undefined && version !== null ? contents.loadSave(path, version) : content;
  };
  const afters = await Promise.all(steps.map((step) => load(step, step.after)));
  const befores = new Map(
    await Promise.all(steps.map(async (step) => [step, await load(step, step.before)] as const)),
  );
  for (const [base, group] of groupBy(
    steps.filter((step) => befores.get(step) === undefined),
    (step) => step.event.base ?? '',
  )) {
    if (base !== '' && !(await repo.hasCommit(base))) continue;
    const committed = await contents.loadCommitted(
      base || null,
      group.map(({ path }) => path),
    );
    for (const [index, step] of group.entries())
      if (step.before === null || step.before === committed[index]!.version)
        befores.set(step, committed[index]!.content);
  }
  return steps.map((step, index) => {
    const [before, after] = [befores.get(step), afters[index]];
    if (before !== undefined && after !== undefined) return { path: step.path, before, after };
    throw new UserError(
      `A version of ${formatPath(step.path)} that this needs is not kept here. Try on the machine that saved it.`,
    );
  });
}
