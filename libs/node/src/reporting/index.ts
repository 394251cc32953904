import type { LocalUsage } from '@weir/contracts';
import { lookUpAllowances, resetAllowances } from '@weir/insight';
import type { Member } from '../member';
import { Recorder } from './recorder';
import { ReportSender } from './report-sender';

export interface Reporting {
  /** Makes a last report, and tries to deliver it. */
  close(): Promise<void>;
}

export interface ReportingOptions {
  usage: boolean;
  /** Whether requests are sampled too, for impact and suggestions, and refusals keep their paths. */
  sample: boolean;
}

export function reportThroughRedis(
  member: Member,
  options: ReportingOptions,
  url: string,
): Reporting | undefined {
  if (!options.usage) return undefined;
  const recorder = new Recorder({ ...member, ...options });
  const sender = new ReportSender(recorder.outboxes, url, member.log);
  recorder.start(() => void sender.deliver());
  return {
    close() {
      recorder.stop();
      return sender.close();
    },
  };
}

/** For a control plane in the same process, which empties the outboxes itself. */
export function reportLocally(member: Member, options: ReportingOptions): Reporting & LocalUsage {
  const { engine } = member;
  const recorder = new Recorder({ ...member, ...options });
  recorder.start();
  return {
    location: member.location,
    inboxes: recorder.outboxes,
    lookUp: (query) => lookUpAllowances(engine, query),
    reset: (tenant, counts) => resetAllowances(engine, tenant, counts),
    close: () => Promise.resolve(recorder.stop()),
  };
}
