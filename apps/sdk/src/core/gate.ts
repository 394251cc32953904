import { chargeSchema, checkSchema, finishSchema } from '@weir/contracts';
import type { Eventually } from '@weir/engine';
import { problem, type Answer, type HeaderList } from '@weir/http';
import { headersByName, statedIn } from '@weir/node';
import { messageOf, type Logger } from '@weir/runtime';
import { setTimeout as sleep } from 'node:timers/promises';
import type * as Public from '../types';
import type { AppRequest } from './app-request';
import { keepClientAddresses } from './client-addresses';
import type { Mode, Verdict } from './mode';
import { adapterOptionsSchema, idOf } from './options';
import { readFields, withUserAsText } from './read-fields';
import { RunningRequest, type RunningRequestHost } from './running-request';

const identitySchema = checkSchema.omit({
  service: true,
  method: true,
  path: true,
  headers: true,
  holdSeconds: true,
});
type Identity = Parameters<typeof statedIn>[0];
const endSchema = finishSchema.omit({ ticket: true });

/** What an adapter is to do: send the refusal, or add the headers and tell `running` of the answer. */
export type Admission =
  | { readonly refusal: Answer }
  | {
      readonly refusal: undefined;
      readonly headers: Readonly<HeaderList>;
      readonly running?: RunningRequest;
      readonly isSkipped?: true;
    };

const UNCOUNTED: Admission = { refusal: undefined, headers: [] };
const SKIPPED: Admission = { refusal: undefined, headers: [], isSkipped: true };
const NO_IDENTITY = {};
const cannotDecide = problem(503, 'The rate limiter cannot decide at the moment.', ['Retry-After', '1']);

/** What every adapter and `weir.check` go through. It checks the application's input, and contains Weir's own errors. */
export class Gate implements RunningRequestHost {
  readonly running = new Set<RunningRequest>();
  /** For an adapter to note on a request that this gate has admitted it. */
  readonly mark = Symbol('weir');
  private readonly metered = new WeakMap<object, RunningRequest>();
  private readonly warned = new Set<string>();
  private readonly stopKeepingAddresses = keepClientAddresses();
  private closing: Promise<void> | undefined;

  constructor(
    private readonly mode: Mode,
    private readonly onFailure: 'allow' | 'deny',
    private readonly log: Logger,
  ) {}

  checkAdapterOptions(options: unknown): void {
    readFields(adapterOptionsSchema, options, 'the options of rateLimit');
  }

  /** `own` is the framework's request. Rejects only with an error of `skip` or `identify`. */
  admit<Own extends object>(
    request: AppRequest,
    own: Own,
    options: Public.RateLimitOptions<Own>,
  ): Promise<Admission> {
    // Each promise that a request goes through costs about as much as its decision, so the usual one has few.
    return options.skip || options.identify
      ? this.admitAsTold(request, own, options)
      : this.open(request, own, NO_IDENTITY, options.cost);
  }

  async check(check: Public.Check = {}): Promise<Public.Decision> {
    const fields = readFields(checkSchema, this.withService(check), 'a check');
    const result: Public.CheckResult =
      (await this.attempt(() => this.mode.check(fields))) ?? this.failedResult();
    const { ticket } = result;
    // Not enumerable, so that a decision can be logged or sent on as it is.
    const finish = (end: Public.Finish = {}): Promise<Public.FinishResult> => this.finish(ticket, end);
    return Object.defineProperty(result, 'finish', { value: finish }) as Public.Decision;
  }

  async charge(charge: Public.Charge): Promise<Public.CheckResult> {
    const fields = readFields(chargeSchema, this.withService(charge), 'a charge');
    return (await this.attempt(() => this.mode.charge(fields))) ?? this.failedResult();
  }

  setCosts(own: object, given: Public.Costs): void {
    try {
      const { costs } = readFields(endSchema, { costs: given }, 'setCosts');
      if (this.metered.get(rawOf(own))?.setCosts(costs ?? {}) === false)
        this.log.warn(
          'setCosts came after its request had been finished, and charged nothing. Use weir.charge for that.',
        );
    } catch (error) {
      // It is often called from a stream's listener, where a throw would end the process.
      this.log.error(`Nothing was charged. ${messageOf(error).replace('Weir: in', 'In')}`);
    }
  }

  status(): Public.WeirStatus {
    const status = this.mode.status();
    return { ...status, ready: status.ready && !this.closing };
  }

  close(): Promise<void> {
    this.stopKeepingAddresses();
    return (this.closing ??= Promise.all([...this.running].map((each) => each.abandon()))
      .then(() => this.mode.close())
      .catch((error: unknown) => this.onError(error)));
  }

  warnOnce(message: string): void {
    if (!this.warned.has(message)) this.log.warn(message);
    this.warned.add(message);
  }

  onError(error: unknown): undefined {
    this.log.error(
      `An internal error was contained: ${(error instanceof Error && error.stack) || String(error)}`,
    );
  }

  private async admitAsTold<Own extends object>(
    request: AppRequest,
    own: Own,
    { skip, identify, cost }: Public.RateLimitOptions<Own>,
  ): Promise<Admission> {
    if (skip && (await skip(own))) return SKIPPED;
    const given = identify && (await identify(own));
    const identity = given
      ? readFields(identitySchema, withUserAsText(given), 'the result of identify')
      : NO_IDENTITY;
    return this.open(request, own, identity, cost);
  }

  private open(request: AppRequest, own: object, identity: Identity, cost?: number): Promise<Admission> {
    const stated = (request.stated = statedIn(identity, !request.isFromTrustedProxy));
    stated.ip ??= request.ip;
    stated.cost ??= cost;
    if (this.warnIfClosed()) return Promise.resolve(this.undecided());
    return this.mode.open(request).then(
      (verdict) => (verdict ? this.admissionOf(verdict, own) : this.undecided()),
      (error: unknown) => this.onError(error) ?? this.undecided(),
    );
  }

  private admissionOf(verdict: Verdict, own: object): Eventually<Admission> {
    if (verdict.refusal) return verdict;
    const running = verdict.tracked && new RunningRequest(verdict, this);
    if (running?.isMetered) this.metered.set(rawOf(own), running);
    const admission = { refusal: undefined, headers: verdict.headers, running };
    return verdict.delayMs > 0 ? sleep(verdict.delayMs, admission) : admission;
  }

  private undecided(): Admission {
    return this.onFailure === 'allow' ? UNCOUNTED : { refusal: cannotDecide };
  }

  private warnIfClosed(): boolean {
    if (this.closing) this.warnOnce('Weir was asked after close(), so onFailure decides.');
    return this.closing !== undefined;
  }

  private async finish(ticket: string | undefined, end: Public.Finish): Promise<Public.FinishResult> {
    const fields = readFields(endSchema, end, 'a finish');
    if (ticket === undefined) {
      const unmatched = Object.keys(fields.costs ?? {});
      return { finished: true, outcome: 'finished', ...(unmatched.length > 0 && { unmatched }) };
    }
    const result = await this.attempt(() => this.mode.finish({ ticket, ...fields }));
    return result ?? { finished: false, outcome: 'unavailable' };
  }

  private async attempt<Result>(call: () => Eventually<Result | undefined>): Promise<Result | undefined> {
    if (this.warnIfClosed()) return undefined;
    try {
      return await call();
    } catch (error) {
      return this.onError(error);
    }
  }

  private withService(given: Public.Check): unknown {
    if (typeof given !== 'object' || given === null) return given;
    const { service } = this.mode;
    if (given.service !== undefined && idOf(String(given.service)) !== service)
      throw new TypeError(`Weir: this SDK serves ${service}. Call createWeir again for another service.`);
    return { ...withUserAsText(given), service };
  }

  private failedResult(): Public.CheckResult {
    const common = { delayMs: 0, limits: [], failed: true as const };
    if (this.onFailure === 'allow')
      return { allowed: true, outcome: 'allowed', retryAfterMs: 0, headers: {}, ...common };
    const { status, headers, body } = cannotDecide;
    return {
      allowed: false,
      outcome: 'unavailable',
      retryAfterMs: null,
      headers: headersByName(headers),
      status,
      body,
      ...common,
    };
  }
}

/** Fastify and Hono wrap the request, and an application may have either at hand. */
function rawOf(own: object): object {
  const { raw } = own as { raw?: unknown };
  return typeof raw === 'object' && raw !== null ? raw : own;
}
