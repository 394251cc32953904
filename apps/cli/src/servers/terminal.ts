import { closeSync } from 'node:fs';
import { isatty } from 'node:tty';

const STDIN = 0;
const terminalDescriptors = [STDIN, 1, 2].filter(isatty);

/** Whether the process started on a terminal that has been closed since. A closed one is no longer a TTY. */
export function terminalIsLost(): boolean {
  // The nohup of macOS leaves the terminal on stdin.
  return terminalDescriptors.some((fd) => !isatty(fd) && (fd !== STDIN || process.platform !== 'darwin'));
}

/** At exit Node restores the terminal's modes, and aborts if the terminal is gone. It skips closed descriptors. */
export function releaseLostTerminalAtExit(): void {
  process.on('exit', () => {
    for (const fd of terminalDescriptors) if (!isatty(fd)) closeSync(fd);
  });
}
