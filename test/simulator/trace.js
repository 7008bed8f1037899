import { describeContent } from './text.js';

function formatValue(value) {
  return JSON.stringify(value)
    .replace(/100(\d{3}:\w{4})\w+-\d+/g, '$1')
    .replaceAll('"', '');
}

/** Traces the final state of each machine. */
export function traceState(simulation) {
  for (const { name, disk, repo, services } of simulation.machines) {
    const traceEntries = (title, entries) =>
      entries.length > 0 && simulation.trace(`${name} ${title}: ${entries.join(', ')}`);
    const files = (tree) => [...tree].map(([path, { content }]) => `${path} ${describeContent(content)}`);
    traceEntries('files', files(disk.files));
    traceEntries(`head ${repo.head}`, files(repo.getTree(repo.head)));
    if (!services) continue;
    traceEntries('path states', services.paths.entries().map(formatValue));
    traceEntries('conflicts', [...services.tables.conflicts.values()].map(formatValue));
    traceEntries('branch', [
      formatValue(services.branchState.status),
      formatValue(services.branchState.blocker ?? null),
    ]);
  }
}

export function tracePathStates(simulation, name, { paths }) {
  paths.onChange((path, event, _previous, next) =>
    simulation.trace(`${name} ${path}: ${event.type} -> ${formatValue(next)}`),
  );
}
