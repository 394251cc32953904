import { AggregatorRegistry, type Registry } from 'prom-client';

/** One worker's metrics, as sent between processes. */
export type MetricsSnapshot = Awaited<ReturnType<Registry['getMetricsAsJSON']>>;

export function sumSnapshots(snapshots: readonly MetricsSnapshot[]): Registry {
  return AggregatorRegistry.aggregate([...snapshots]);
}

/** The counters to keep when a worker exits. Without them the node's sums would fall, which reads as a restart. */
export function countersOf(snapshot: MetricsSnapshot): MetricsSnapshot {
  // prom-client declares the type as a numeric enum, but it is a string.
  return snapshot.filter(({ type }) => String(type) === 'counter');
}
