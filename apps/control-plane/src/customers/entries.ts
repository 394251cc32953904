// Rows as nodes receive them.
import type { CustomerEntry } from '@weir/contracts';
import type { RecordRow } from './record-rows';

export interface CallerKey {
  tenant: string;
  caller: string;
}
export type BlockRow = CallerKey & { until: Date };

export const recordEntry = ({
  tenant,
  caller,
  plan,
  account,
  until,
}: CallerKey & RecordRow): CustomerEntry => ({
  kind: 'record',
  tenant,
  caller,
  plan: plan ?? undefined,
  account: account ?? undefined,
  untilMs: until?.getTime(),
});

export const blockEntry = ({ tenant, caller, until }: BlockRow): CustomerEntry => ({
  kind: 'block',
  tenant,
  caller,
  untilMs: until.getTime(),
});
