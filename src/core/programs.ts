import { fileURLToPath } from 'node:url';

/**
 * Returns the built file for the entry point `NAME.main.ts`. Entry points and chunks share one output
 * directory.
 */
export function getProgramPath(name: string): string {
  return fileURLToPath(new URL(`./${name}.js`, import.meta.url));
}
