import type { Path } from '../core/path.ts';
import { isSecretPath } from '../paths/names.ts';
import type { GuardContext } from './context.ts';

const TEMPLATE_SUFFIXES = ['.example', '.sample', '.template', '.dist'];

/** Reports the content of an untracked secret file, so that the engine detects a copy under another name. */
export function reportSecretFile({ classifier, disk, eventQueue }: GuardContext, path: Path): void {
  if (!isSecretPath(path) || classifier.isTracked(path)) return;
  const snapshot = disk.capture(path);
  if (!snapshot?.content?.bytes.length) return;
  const templatePath = TEMPLATE_SUFFIXES.map((suffix) => path + suffix).find((candidate) =>
    classifier.isTracked(candidate),
  );
  const template = templatePath === undefined ? undefined : disk.capture(templatePath);
  if (template?.version !== snapshot.version)
    eventQueue.push({ type: 'secret-file-detected', path, snapshot, template: template?.content?.bytes });
}
