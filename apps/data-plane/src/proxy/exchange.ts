import { performance } from 'node:perf_hooks';
import type { Decision, OpenRequest, RequestEnd } from '@weir/engine';
import { resolveDotSegments, type ServicePolicy } from '@weir/policy';
import { messageOf } from '@weir/runtime';
import { problem } from '@weir/http';
import { corsHeaders, limitHeaders, overloaded, refusalOf, unconfigured } from '@weir/node';
import type { Answer, Fields, HeaderList, HttpRequest } from '@weir/http';
import { ConnectTimeout } from '../egress';
import type { Watched } from '../lane';
import type { Connection, ConnectionPool } from './connection-pool';
import { clientHeaders, upstreamHeaders, type Arrival } from './forwarded-headers';
import type { Gateway } from './gateway';
import type { Share } from './in-flight';
import { screen } from './screening';
import { connectTimeoutMs, type Instance } from './upstreams';

const idempotentMethods = new Set(['GET', 'HEAD', 'OPTIONS', 'TRACE', 'PUT', 'DELETE']);
/** How long a response is read on for its cost trailer, once the client has left. */
const COST_TRAILER_TIMEOUT_MS = 3000;
const noRoute = problem(404, 'No service is published for this host and path.');

/**
 * One request's road through the proxy: route, decide, hold, choose an instance, try again or give up.
 * Subclasses only move the bytes.
 */
export abstract class Exchange<Link extends Connection> implements Watched {
  deadline = Infinity;
  place = 0;
  protected phase: 'admitting' | 'waiting' | 'relaying' | 'over' = 'admitting';
  protected link: Link | undefined;
  /** Some of the request has been written to an upstream. */
  protected wasForwarded = false;
  /** The client has left, and the response is being read only for the cost that it reports. */
  protected readsOnlyTheCost = false;
  private open: OpenRequest | undefined;
  private status: number | undefined;
  /** False once the response has ended, or has shown that it can't have trailers. */
  private costMayFollow = true;
  private policy!: ServicePolicy;
  private share: Share | undefined;
  private decision: Decision | undefined;
  private instance!: Instance;
  private hold: NodeJS.Timeout | undefined;
  private unreachable: string[] | undefined;
  private linkIsReused = false;
  private bytesReadBefore = 0;
  private responsesBefore = 0;

  constructor(
    protected readonly gateway: Gateway,
    protected readonly request: HttpRequest,
    protected readonly arrival: Arrival,
    protected readonly hasBody: boolean,
  ) {}

  protected abstract poolOf(instance: Instance): ConnectionPool<Link>;
  protected abstract connect(url: URL, timeoutMs: number): Promise<Link>;
  protected abstract send(link: Link, target: string, host: string, headers: HeaderList): void;
  protected abstract answer(answer: Answer): void;
  /** Breaks the client's connection in the middle of a response. */
  protected abstract cut(): void;
  /** Whether the upstream can answer with nothing more from the client. */
  protected abstract requestIsOut(): boolean;
  /** Reads on from an upstream that was paused for a slow client. */
  protected abstract resumeResponse(): void;

  start(): void {
    try {
      this.admit();
    } catch (error) {
      this.crash(error);
    }
  }

  /** The upstream is already at work. Were it not heard out, hanging up would make a metered request free. */
  clientLeft(): void {
    if (this.readsOnlyTheCost) return;
    const upstreamCanAnswer = this.phase === 'relaying' || (this.phase === 'waiting' && this.requestIsOut());
    if (!upstreamCanAnswer || !this.awaitsCost()) return this.finish();
    this.readsOnlyTheCost = true;
    if (this.phase === 'waiting') return;
    this.deadline = performance.now() + COST_TRAILER_TIMEOUT_MS;
    this.resumeResponse();
  }

  /** For a node that is stopping. */
  abort(): void {
    this.readsOnlyTheCost ||= this.phase !== 'admitting';
    this.finish();
    this.cut();
  }

  expire(): void {
    if (this.phase === 'relaying') return this.finish();
    this.blame('it did not answer in time');
    this.giveUp(504);
  }

  /** Starts the upstream's time to answer anew. */
  protected awaitUpstream(now = performance.now()): void {
    this.deadline = now + this.policy.upstreamTimeoutMs;
  }

  /** The upstream's response has begun. Gives the headers for the client. */
  protected responseBegan(status: number, fields: Fields, chunked: boolean): HeaderList {
    const decision = this.decision!;
    this.phase = 'relaying';
    this.deadline = Infinity;
    this.instance.waiting--;
    this.instance.responded();
    this.status = status;
    this.costMayFollow = fields.names.includes('transfer-encoding');
    this.open!.reportCosts((name) => fields.get(name));
    if (this.readsOnlyTheCost) {
      this.deadline = performance.now() + COST_TRAILER_TIMEOUT_MS;
      // Later, since the subclass is in the middle of reading from the connection.
      if (!this.awaitsCost()) queueMicrotask(() => this.finish());
    }
    return clientHeaders(status, fields, decision, chunked);
  }

  /** An upstream that streams knows its cost only at the end. */
  protected responseEnded(trailers: Fields | undefined): void {
    this.costMayFollow = false;
    if (trailers) this.open!.reportCosts((name) => trailers.get(name));
  }

  /** Puts the connection back for another request. */
  protected keepLink(keepAlive?: string): void {
    if (this.link)
      this.poolOf(this.gateway.upstreams.instance(this.instance.origin)).put(this.link, keepAlive);
    this.link = undefined;
  }

  /** The connection has died, or carried something that is no response. */
  protected linkFailed(reason: string, requestWasSent = true): void {
    const socket = this.link?.socket.destroy();
    this.link = undefined;
    if (this.phase === 'relaying') {
      this.gateway.totals.upstreamFailures++;
      this.finish();
      return this.cut();
    }
    const wasStale = this.linkIsReused && socket?.bytesRead === this.bytesReadBefore;
    const mayRepeat = !requestWasSent || (!this.hasBody && idempotentMethods.has(this.request.method));
    if (wasStale && mayRepeat && !this.readsOnlyTheCost) {
      this.gateway.totals.retries++;
      return this.openLink();
    }
    if (!wasStale) this.blame(reason);
    this.giveUp(502);
  }

  protected conclude(answer: Answer): void {
    this.finish();
    this.answer(answer);
  }

  /** The one exit. A connection that wasn't kept is closed, which tells the upstream to stop. */
  protected finish(): void {
    if (this.phase === 'waiting') this.instance.waiting--;
    this.phase = 'over';
    if (this.share) this.gateway.inFlight.delete(this, this.share);
    if (this.hold) clearTimeout(this.hold);
    this.link?.socket.destroy();
    this.link = undefined;
    this.open?.finish(this.end(), this.status);
  }

  private end(): RequestEnd {
    if (!this.wasForwarded) return 'not-forwarded';
    return this.readsOnlyTheCost && this.costMayFollow ? 'abandoned' : 'forwarded';
  }

  private awaitsCost(): boolean {
    return this.costMayFollow && this.open!.awaitsCost;
  }

  private admit(): void {
    const { request, gateway } = this;
    const rejection = screen(request, this.arrival);
    if (rejection) return this.conclude(rejection);
    const service = gateway.engine.route(request.header('host') ?? '', request.target);
    if (service === undefined) return this.conclude(gateway.engine.isConfigured() ? noRoute : unconfigured);
    this.policy = service.config.policy;
    // Before the decision, so that a request turned away here uses up nothing.
    const share = gateway.inFlight.roomFor(service);
    if (share === undefined) {
      gateway.totals.shed++;
      const origin = request.header('origin');
      return this.conclude(overloaded(this.policy.corsOrigins.find((listed) => listed === origin)));
    }
    const { decision } = (this.open = gateway.engine.open(service, request, gateway.upstreams.isUp));
    // A refusal that is made at once never takes a place.
    if (!('outcome' in decision) || decision.outcome === 'allowed')
      gateway.inFlight.add(this, (this.share = share));
    if ('outcome' in decision) return this.follow(decision);
    decision.then((made) => this.follow(made)).catch((error: unknown) => this.crash(error));
  }

  private follow(decision: Decision): void {
    if (this.phase === 'over') return;
    const refusal = refusalOf(decision, this.request);
    if (refusal) return this.conclude(refusal);
    if (decision.upstreams.length === 0) return this.conclude(noRoute);
    this.decision = decision;
    if (decision.delayMs > 0) this.hold = setTimeout(() => this.forward(), decision.delayMs);
    else this.forward();
  }

  private forward(statusIfNoneLeft: 502 | 504 = 502): void {
    const instance = this.gateway.upstreams.choose(this.decision!.upstreams, this.unreachable);
    if (instance === undefined) return this.failOver(statusIfNoneLeft);
    if (this.phase === 'waiting') {
      this.instance.waiting--;
      this.gateway.totals.retries++;
    }
    this.phase = 'waiting';
    this.instance = instance;
    instance.waiting++;
    instance.usedAt = performance.now();
    const link = this.poolOf(instance).take(instance.usedAt);
    if (link) this.use(link, true, instance.usedAt);
    else this.openLink();
  }

  private failOver(statusIfNoneLeft: 502 | 504): void {
    this.open!.failOver(this.unreachable ?? [])
      .then((moved) => (moved ? this.follow(moved) : this.phase !== 'over' && this.giveUp(statusIfNoneLeft)))
      .catch((error: unknown) => this.crash(error));
  }

  private openLink(): void {
    const { instance } = this;
    this.deadline = Infinity;
    this.connect(instance.url, Math.min(connectTimeoutMs, this.policy.upstreamTimeoutMs))
      .then(
        (link) =>
          this.phase === 'over' ? void link.socket.destroy() : this.use(link, false, performance.now()),
        (error: unknown) => {
          this.gateway.upstreams.failed(instance, 'down', messageOf(error));
          if (this.phase === 'over') return;
          // Nothing was sent, so any request may go to the next instance.
          (this.unreachable ??= []).push(instance.origin);
          this.forward(error instanceof ConnectTimeout ? 504 : 502);
        },
      )
      .catch((error: unknown) => this.crash(error));
  }

  private use(link: Link, isReused: boolean, now: number): void {
    const { request, policy, instance } = this;
    this.link = link;
    this.linkIsReused = isReused;
    this.bytesReadBefore = link.socket.bytesRead;
    this.responsesBefore = instance.responses;
    this.awaitUpstream(now);
    const host = (policy.preserveHost && request.header('host')) || instance.host;
    const headers = upstreamHeaders(request, this.arrival, policy, this.gateway.engine.trusts(request.peer));
    this.send(link, resolveDotSegments(request.target), host, headers);
  }

  /** An instance that has answered others meanwhile is alive: the fault lies with this request. */
  private blame(reason: string): void {
    const { instance } = this;
    const isQuiet = instance.health === 'up' && instance.responses === this.responsesBefore;
    this.gateway.upstreams.failed(instance, isQuiet ? 'suspect' : instance.health, reason);
  }

  private giveUp(status: 502 | 504): void {
    const decision = this.decision!;
    this.gateway.totals[status === 502 ? 'upstreamFailures' : 'upstreamTimeouts']++;
    const detail =
      status === 502 ? 'The upstream gave no valid response.' : 'The upstream did not answer in time.';
    // First, so that the headers tell what is left after a refund.
    this.finish();
    this.answer(problem(status, detail, [...limitHeaders(decision), ...corsHeaders(decision.corsOrigin)]));
  }

  private crash(error: unknown): void {
    this.gateway.log.error({ err: error }, 'A request failed');
    this.finish();
    this.cut();
  }
}
