import { startHeartbeats } from '../fleet/fleet-link';
import { joinFleet } from '../fleet/join-fleet';
import type { Member } from '../member';
import type { ConfigSource } from './config-source';
import type { FileConfig } from './file-config';

export interface FileSource extends ConfigSource {
  use(files: FileConfig): void;
}

export async function followControlPlane(
  member: Member,
  redisUrl: string,
  dataDirectory: string,
): Promise<ConfigSource> {
  const fleet = await joinFleet({ ...member, redisUrl, dataDirectory, savesToDisk: member.workerId === '0' });
  return {
    ready: () => fleet.ready(),
    behind: () => fleet.stats().behind,
    failures() {
      const { pullFailures, diskFailures } = fleet.stats();
      return pullFailures + diskFailures;
    },
    close: () => fleet.close(),
  };
}

export async function followFiles(member: Member, first: FileConfig, redisUrl?: string): Promise<FileSource> {
  let files = first;
  member.engine.configure(files.services);
  // Heartbeats tell each worker its share of a limit for when Redis is away.
  const heartbeats = redisUrl ? await startHeartbeats({ ...member, redisUrl }) : undefined;
  return {
    use(changed) {
      files = changed;
      if (!files.broken) member.engine.configure(files.services);
    },
    ready: () => true,
    behind: () => files.broken,
    // Every worker hears of the same failures, and the workers' metrics are summed.
    failures: () => (member.workerId === '0' ? files.failures : 0),
    close: async () => heartbeats?.close(),
  };
}
