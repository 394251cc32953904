import { describeDuration } from '@weir/policy';

/** "1 caller", "1,200 callers". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** A share above zero is never shown as 0%. */
export function percent(part: number, whole: number): string {
  const share = whole === 0 ? 0 : (100 * part) / whole;
  return share > 0 && share < 0.05 ? 'under 0.1%' : `${Number(share.toFixed(1))}%`;
}

/** "40 seconds", "12 minutes", "3 days". */
export function roughSpan(ms: number): string {
  const unitMs = [86_400_000, 3_600_000, 60_000].find((unit) => ms >= 2 * unit) ?? 1000;
  return describeDuration(Math.max(1, Math.round(ms / unitMs)) * unitMs);
}
