const ignore = (): void => undefined;

/** Runs one job at a time, round robin by tenant: a job waits for at most one job of each other tenant. */
export class FairQueue {
  private last: Promise<void> = Promise.resolve();
  private readonly lastOfTenant = new Map<string, Promise<void>>();

  run<Result>(tenant: string, job: () => Promise<Result>): Promise<Result> {
    // A job joins the shared line only when its tenant's previous job has ended.
    const result = (this.lastOfTenant.get(tenant) ?? Promise.resolve()).then(() => {
      const running = this.last.then(job);
      this.last = running.then(ignore, ignore);
      return running;
    });
    const ended = result.then(ignore, ignore).then(() => {
      if (this.lastOfTenant.get(tenant) === ended) this.lastOfTenant.delete(tenant);
    });
    this.lastOfTenant.set(tenant, ended);
    return result;
  }
}
