export interface DirectoryNode {
  readonly directories: Map<string, DirectoryNode>;
  readonly files: string[];
}

export interface TreeRow {
  readonly path: string;
  readonly name: string;
  readonly depth: number;
  /** Undefined for a file. */
  readonly isOpen?: boolean;
}

export function buildTree(paths: readonly string[]): DirectoryNode {
  const root: DirectoryNode = { directories: new Map(), files: [] };
  for (const path of paths) {
    const parts = path.split('/');
    let directory = root;
    for (const name of parts.slice(0, -1)) {
      if (!directory.directories.has(name))
        directory.directories.set(name, { directories: new Map(), files: [] });
      directory = directory.directories.get(name)!;
    }
    directory.files.push(parts.at(-1)!);
  }
  return root;
}

/** Returns the rows of `directory` and its expanded descendants, directories before files. */
export function getVisibleRows(
  directory: DirectoryNode,
  isOpen: (path: string) => boolean,
  prefix = '',
  depth = 0,
): TreeRow[] {
  const directories = [...directory.directories.keys()].sort().flatMap((name) => {
    const row = { path: prefix + name, name, depth, isOpen: isOpen(prefix + name) };
    return row.isOpen
      ? [row, ...getVisibleRows(directory.directories.get(name)!, isOpen, `${row.path}/`, depth + 1)]
      : row;
  });
  return [
    ...directories,
    ...directory.files.toSorted().map((name) => ({ path: prefix + name, name, depth })),
  ];
}
