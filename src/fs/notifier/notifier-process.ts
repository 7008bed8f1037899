import { type ChildProcess, spawn } from 'node:child_process';
import { getProgramPath } from '../../core/programs.ts';
import { checkSyscall } from '../kernel/errno.ts';
import { F_SETFL, libc, O_CLOEXEC, O_NONBLOCK } from '../kernel/libc.ts';

const RESTART_DELAY_MS = 200;

/** Supervises the notifier process from the main thread. `onPidChange` receives 0 while none is running. */
export class NotifierProcess {
  readonly writeFd: number;
  private readonly readFd: number;
  private child: ChildProcess | undefined;
  private restartTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly mountPoint: string,
    private readonly onPidChange: (pid: number) => void,
  ) {
    const pipeFds = new Int32Array(2);
    checkSyscall(libc.pipe(pipeFds, O_CLOEXEC));
    [this.readFd, this.writeFd] = [pipeFds[0]!, pipeFds[1]!];
    checkSyscall(libc.fcntl(this.writeFd, F_SETFL, O_NONBLOCK));
    this.start();
  }

  stop(): void {
    clearTimeout(this.restartTimer);
    this.child?.removeAllListeners('close');
    libc.close(this.writeFd);
    libc.close(this.readFd);
  }

  private start(): void {
    // `detached` starts a new session, so that Ctrl-C does not terminate the notifier before the daemon.
    this.child = spawn(process.execPath, [getProgramPath('notifier'), this.mountPoint], {
      cwd: '/',
      env: {},
      detached: true,
      stdio: [this.readFd, 'ignore', 'inherit'],
    });
    this.child.on('error', (error) =>
      console.error('The notifier process failed, so file watchers on the mount get no events:', error),
    );
    this.child.on('close', () => {
      this.onPidChange(0);
      this.restartTimer = setTimeout(() => this.start(), RESTART_DELAY_MS);
    });
    this.onPidChange(this.child.pid ?? 0);
  }
}
