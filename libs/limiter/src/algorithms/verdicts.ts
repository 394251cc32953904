import type { Verdict } from '../types';

export const ALLOWED: Verdict = { outcome: 'allowed', delayMs: 0 };
export const REFUSED: Verdict = { outcome: 'refused', delayMs: 0 };
export const UNAVAILABLE: Verdict = { outcome: 'unavailable', delayMs: 0 };
export const OVERLOADED: Verdict = { outcome: 'overloaded', delayMs: 0 };

export function allowedAfter(delayMs: number): Verdict {
  return delayMs > 0 ? { outcome: 'allowed', delayMs: Math.ceil(delayMs) } : ALLOWED;
}
