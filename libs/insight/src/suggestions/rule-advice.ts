import type { Suggestion } from '@weir/contracts';
import {
  describeDuration,
  describeRate,
  listOf,
  resolveRule,
  type RuleDocument,
  type Rate,
  type Rule,
} from '@weir/policy';
import type { Yielder } from '../simulation/yielder';
import { counted, percent, roughSpan } from '../wording';
import { refusalsOf } from './refusals';
import { burstNeededBy, peakOf, percentile, roundedUp, totalOf, type Sequence } from './sequences';

/** With fewer callers, percentiles of their traffic say little. */
export const MIN_CALLERS = 20;
/** The share of callers that a limit should leave untouched. */
const UNTOUCHED = 0.99;
const HEADROOM = 1.2;
/** A limit is lowered only where it is this many times what its callers need. */
const SLACK = 2;
/** A burst of more than this many windows' worth is a flood, however quiet its caller is otherwise. */
const MAX_BURST = 5;

/** A rule, and the callers that its own `limit` counts. */
interface RuleTraffic {
  document: RuleDocument;
  rule: Rule;
  sequences: Sequence[];
  /** How many callers an override counts and refuses. */
  refusedUnderOverrides: number;
  spanMs: number;
}

export interface Advice extends Omit<Suggestion, 'proposal' | 'rule'> {
  /** Undefined removes the rule. */
  replacement: RuleDocument | undefined;
}

interface Effect {
  /** The callers with a refusal. */
  touched: Sequence[];
  refusals: number;
}

/** Works out what one rule should be. */
export class RuleAdvisor {
  private readonly requests: number;
  /** How many callers a fitting limit may touch. */
  private readonly tolerated: number;

  constructor(
    private readonly traffic: RuleTraffic,
    private readonly yielder: Yielder,
  ) {
    const { sequences } = traffic;
    this.requests = sequences.reduce((sum, { length }) => sum + length, 0);
    this.tolerated = sequences.length - Math.ceil(UNTOUCHED * sequences.length);
  }

  async advise(): Promise<Advice[]> {
    const { rule } = this.traffic;
    const now = await this.effectOf(rule);
    const advice = [this.readyToEnforce(now)];
    for (const [index, rate] of rule.limits.entries()) {
      if (rate.amount === 0 || rate.calendarMonth) continue;
      advice.push((await this.largerBurst(index, rate, now)) ?? (await this.fittingLimit(index, rate, now)));
    }
    return advice.filter((each) => each !== undefined);
  }

  private readyToEnforce({ touched, refusals }: Effect): Advice | undefined {
    const { document, rule, sequences, refusedUnderOverrides, spanMs } = this.traffic;
    const affected = touched.length + refusedUnderOverrides;
    const seenWhole = rule.limits.every(({ windowMs }) => windowMs <= spanMs);
    if (rule.mode !== 'shadow' || !seenWhole || affected > this.tolerated) return undefined;
    return {
      kind: 'enforce',
      title: `Enforce ${rule.name}`,
      evidence: [
        `In ${roughSpan(spanMs)} as a shadow rule it would have touched ${affected} of ${counted(sequences.length, 'caller')}.`,
        `It would have refused ${percent(refusals, this.requests)} of their ${counted(this.requests, 'request')}.`,
      ],
      replacement: { ...document, mode: 'enforce' },
    };
  }

  /** For callers that keep to the rate on the whole, and are refused only for how they bunch their requests. */
  private async largerBurst(index: number, rate: Rate, now: Effect): Promise<Advice | undefined> {
    const { rule, spanMs } = this.traffic;
    const allowance = rate.amount * (Math.floor(spanMs / rate.windowMs) + 1);
    if (now.touched.length <= this.tolerated) return undefined;
    const bursty = now.touched.filter(
      (sequence) =>
        totalOf(sequence) <= allowance && burstNeededBy(sequence, rate) <= MAX_BURST * rate.amount,
    );
    if (bursty.length === 0 || bursty.length < now.touched.length / 2) return undefined;
    const needed = bursty.reduce((most, sequence) => Math.max(most, burstNeededBy(sequence, rate)), 0);
    const burst = Math.max(roundedUp(needed), rate.burst);
    const isBucket = rule.algorithm === 'token-bucket';
    const replacement = {
      ...this.withLimit(index, { ...rate, burst }),
      ...(!isBucket && { algorithm: 'token-bucket' as const, maxWait: undefined }),
    };
    const then = await this.effectOf(resolveRule(replacement));
    if (then.touched.length > now.touched.length / 2) return undefined;
    return {
      kind: isBucket ? 'burst' : 'algorithm',
      title: isBucket
        ? `Let ${rule.name} take bursts of ${burst}`
        : `Make ${rule.name} a token bucket with bursts of ${burst}`,
      evidence: [
        `Of ${counted(now.touched.length, 'refused caller')}, ${bursty.length} kept to ` +
          `${describeRate({ ...rate, burst: rate.amount })} on the whole, but needed up to ${needed} at once.`,
        this.compare(now, then),
      ],
      replacement,
    };
  }

  private async fittingLimit(index: number, rate: Rate, now: Effect): Promise<Advice | undefined> {
    const { rule, sequences, spanMs } = this.traffic;
    if (sequences.length < MIN_CALLERS) return undefined;
    const peaks = sequences
      .map((sequence) => peakOf(sequence, rate.windowMs))
      .sort((one, other) => one - other);
    const p99 = percentile(peaks, UNTOUCHED);
    const amount = roundedUp(p99 * HEADROOM);
    // One caller alone is a case for an override or a block, however few the others are.
    const raises = p99 > rate.amount && now.touched.length > Math.max(this.tolerated, 1);
    // Before a whole window has been seen, peaks are only lower bounds.
    const lowers = amount * SLACK <= rate.amount && spanMs >= rate.windowMs;
    if (!raises && !lowers) return undefined;
    const fitting = { ...rate, amount, burst: raises ? amount : Math.min(amount, rate.burst) };
    const replacement = this.withLimit(index, fitting);
    const then = await this.effectOf(resolveRule(replacement));
    if (then.touched.length > this.tolerated) return undefined;
    return {
      kind: 'limit',
      title: `${raises ? 'Raise' : 'Lower'} ${rule.name} to ${describeRate(fitting)}`,
      evidence: [
        `In their busiest ${describeDuration(rate.windowMs).replace(/^1 /, '')}, 99% of ${counted(sequences.length, 'caller')} ` +
          `used ${p99.toLocaleString('en')} or less. The limit is ${describeRate(rate)}.`,
        this.compare(now, then),
      ],
      peaks: {
        median: percentile(peaks, 0.5),
        p90: percentile(peaks, 0.9),
        p99,
        highest: percentile(peaks, 1),
      },
      replacement,
    };
  }

  private async effectOf(rule: Rule): Promise<Effect> {
    const effect: Effect = { touched: [], refusals: 0 };
    for (const [sequence, refusals] of await refusalsOf(this.traffic.sequences, rule, this.yielder)) {
      effect.touched.push(sequence);
      effect.refusals += refusals;
    }
    return effect;
  }

  private compare(now: Effect, then: Effect): string {
    if (now.refusals + then.refusals === 0) return 'The new limit would have refused nobody either.';
    return (
      `The change would have touched ${counted(then.touched.length, 'caller')} instead of ${now.touched.length}, and refused ` +
      `${percent(then.refusals, this.requests)} of requests instead of ${percent(now.refusals, this.requests)}.`
    );
  }

  private withLimit(index: number, rate: Rate): RuleDocument {
    const { document } = this.traffic;
    const text = `${rate.amount}/${describeDuration(rate.windowMs).replace(/^1 |[ ,]/g, '')}`;
    const entry = rate.burst === rate.amount ? text : { rate: text, burst: rate.burst };
    const limit = Array.isArray(document.limit) ? listOf(document.limit).with(index, entry) : entry;
    return { ...document, limit };
  }
}
