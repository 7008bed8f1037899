import { release } from 'node:os';
import { UserError } from '../core/errors.ts';

/** Returns the reason and the remedy if `platform` or `kernel` is unsupported. */
export function findSystemProblem(platform: string, kernel: string): string | undefined {
  if (platform === 'win32') return 'Hive needs Linux. On Windows, install it inside WSL2 ("wsl --install").';
  if (platform !== 'linux') return `Hive needs Linux or WSL2, and this is ${platform}. Use a Linux VM.`;
  // WSL2 kernel releases use lowercase "microsoft".
  if (kernel.endsWith('-Microsoft')) {
    return 'WSL1 has no FUSE. In Windows, run "wsl --set-version DISTRO 2" to move to WSL2.';
  }
  return undefined;
}

export function requireSupportedSystem(): void {
  const problem = findSystemProblem(process.platform, release());
  if (problem) throw new UserError(problem);
}
