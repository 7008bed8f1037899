import { getErrorMessage, UsageError, UserError } from '../core/errors.ts';
import type { Path } from '../core/path.ts';
import type { GuardEvent } from '../guard/events.ts';
import type { GeneratedDirectory } from '../guard/generated-directory.ts';
import { controlArgs, type ControlOp, type ControlReply } from '../protocol/control.ts';
import type { Remote } from '../sync/ports.ts';
import { agentFileGenerators } from './agent-files.ts';
import { getConflictCopyPaths } from './views.ts';
import type { RequestContext, Handlers, Workspace } from './workspace.ts';

/** Serves the files under `.hive/`: control requests, generated agent files and conflict copies. */
export class ControlHandler {
  private readonly pendingRequests = new Map<number, AbortController>();
  private publishedPaths = '';

  constructor(
    private readonly workspace: Workspace,
    private readonly handlers: Handlers,
    private readonly generated: Remote<GeneratedDirectory>,
  ) {}

  handleEvent(event: GuardEvent): void {
    if (event.type === 'client-closed') this.pendingRequests.get(event.id)?.abort();
    if (event.type !== 'control-request' && event.type !== 'generated-file-opened') return;
    const { id, actor } = event;
    const controller = new AbortController();
    this.pendingRequests.set(id, controller);
    const response =
      event.type === 'generated-file-opened'
        ? this.generateFile(event.path, actor).catch((error: unknown) => `${getErrorMessage(error)}\n`)
        : this.handleRequest(event.text, { actor, pid: event.pid, signal: controller.signal }).then(
            JSON.stringify,
          );
    void response.then((content) => {
      this.pendingRequests.delete(id);
      this.publishFileList();
      return this.generated.sendResponse(
        id,
        typeof content === 'string' ? new TextEncoder().encode(content) : content,
      );
    });
  }

  publishFileList(): void {
    const paths = [
      ...Object.keys(agentFileGenerators),
      ...getConflictCopyPaths(this.workspace.sync).values(),
    ];
    if (paths.join('\0') === this.publishedPaths) return;
    this.publishedPaths = paths.join('\0');
    void this.generated.setFiles(paths);
  }

  private async generateFile(path: Path, actor: string): Promise<string | Uint8Array> {
    const { sync } = this.workspace;
    if (Object.hasOwn(agentFileGenerators, path)) return agentFileGenerators[path]!(this.workspace, actor);
    const [id] = [...getConflictCopyPaths(sync)].find(([, copy]) => copy === path) ?? [];
    const version = sync.tables.conflicts.get(id ?? '')?.version;
    return (version && (await sync.contents.load(version))?.bytes) || '';
  }

  private async handleRequest(text: string, request: RequestContext): Promise<ControlReply> {
    try {
      const { op, args } = parseRequest(text);
      const handler = this.handlers[op] as (args: unknown, request: RequestContext) => unknown;
      return { result: await handler(args, request) } as ControlReply;
    } catch (error) {
      if (!(error instanceof UserError) && !request.signal.aborted) this.workspace.sync.onError(error);
      return { error: getErrorMessage(error), usage: error instanceof UsageError };
    }
  }
}

function parseRequest(text: string): { op: ControlOp; args: unknown } {
  let request: { op?: unknown; args?: unknown } | null;
  try {
    request = JSON.parse(text) as typeof request;
  } catch {
    throw new UsageError('A request is one line of JSON, of at most 8 MiB.');
  }
  const op = request?.op;
  if (typeof op !== 'string' || !Object.hasOwn(controlArgs, op)) {
    throw new UserError(
      'The running daemon does not support this command. After an upgrade, unmount and mount again.',
    );
  }
  const parsed = controlArgs[op as ControlOp].safeParse(request?.args);
  if (parsed.success) return { op: op as ControlOp, args: parsed.data };
  const { path, message } = parsed.error.issues[0]!;
  throw new UsageError(`Bad ${path.join('.') || 'request'}: ${message}.`);
}
