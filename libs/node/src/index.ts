export { corsHeaders, exposedHeaders } from './answers/cors';
export { limitHeaders, resetMsOf, tightestOf } from './answers/limit-headers';
export { overloaded, refusalOf, unconfigured } from './answers/refusal';
export type { ConfigSource } from './config/config-source';
export { FileWatcher, type FileConfig } from './config/file-config';
export { followControlPlane, followFiles } from './config/sources';
export { createLocalNode } from './fleet/local-node';
export { createMember, openLimiter, type Member, type WorkerIdentity } from './member';
export { reportLocally, reportThroughRedis, type Reporting, type ReportingOptions } from './reporting';
