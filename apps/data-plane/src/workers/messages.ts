import type { MetricsSnapshot } from '../metrics/snapshot';
import type { NodeFiles } from '../node-files';

export type ToSupervisor =
  | { weir: 'hello' }
  | { weir: 'listening' }
  | { weir: 'failed'; reason: string }
  | { weir: 'scrape' }
  | { weir: 'snapshot'; snapshot: MetricsSnapshot };

export type ToWorker =
  | { weir: 'start'; nodeId: string; workerId: string; files: NodeFiles }
  | { weir: 'files'; files: NodeFiles }
  | { weir: 'take-snapshot' }
  | { weir: 'scraped'; text: string }
  | { weir: 'stop' };
