import type { FileConfig } from '@weir/node';
import type { MetricsSnapshot } from '../metrics/snapshot';

export type ToSupervisor =
  | { weir: 'hello' }
  | { weir: 'listening' }
  | { weir: 'failed'; reason: string }
  | { weir: 'scrape' }
  | { weir: 'snapshot'; snapshot: MetricsSnapshot };

export type ToWorker =
  | { weir: 'start'; nodeId: string; workerId: string; files: FileConfig | undefined }
  | { weir: 'files'; files: FileConfig }
  | { weir: 'take-snapshot' }
  | { weir: 'scraped'; text: string }
  | { weir: 'stop' };
