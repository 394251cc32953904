// Two names that hang hold up every look-up of a process. A `LookUpProcess` for each worker would cost its memory for
// good, since upstreams are looked up every few seconds. So this uses one only while a look-up is slow.
import { systemLookUp } from './connector';
import { LookUpProcess } from './look-up-process';

/** Leaves a connection most of its time. */
const PATIENCE_MS = 500;

export class OverflowingResolver {
  private readonly overflow = new LookUpProcess();
  private readonly overdue = new Set<Promise<string[]>>();
  private isClosed = false;

  lookUp(host: string): Promise<string[]> {
    // Nothing more joins a queue that may be stuck.
    if (this.overdue.size > 0 && !this.isClosed) return this.overflow.lookUp(host);
    const own = systemLookUp(host);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        if (this.isClosed) return;
        this.overdue.add(own);
        // Only `own` rejects, so that a process that can't start fails no look-up that is merely slow.
        this.overflow.lookUp(host).then(resolve, () => {});
      }, PATIENCE_MS);
      void own.then(resolve, reject).finally(() => {
        clearTimeout(timer);
        this.overdue.delete(own);
      });
    });
  }

  close(): void {
    this.isClosed = true;
    this.overflow.close();
  }
}
