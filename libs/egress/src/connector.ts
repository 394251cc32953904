import { ADDRCONFIG } from 'node:dns';
import { lookup } from 'node:dns/promises';
import * as net from 'node:net';
import { networkInterfaces } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import * as tls from 'node:tls';
import { objectionTo, type OwnSocket } from './guard';

export interface EgressOptions {
  /** Empty: any host. */
  allow?: readonly string[];
  /** The setting that holds `allow`. */
  allowSetting?: 'WEIR_UPSTREAM_ALLOW' | 'WEIR_WEBHOOK_ALLOW' | 'upstreamAllow';
  ownSockets: readonly OwnSocket[];
  /** Replaces the certificate authorities that Node trusts. */
  ca?: string;
  /** Replaces the system's resolver. */
  lookUp?: (host: string) => Promise<string[]>;
}

export interface EgressConnectOptions {
  onread?: net.OnReadOpts;
  /** Destroys the socket, also once it has connected. */
  signal?: AbortSignal;
  /** What `resolve` has given, in the order in which to try it. Without this, the name is looked up. */
  addresses?: () => Promise<string[]>;
}

/** Every connection that a quota document or a webhook can make Weir open goes through here. */
export interface Connector {
  /** The addresses of the URL's host to which Weir may connect. Rejects if there is none. */
  resolve(url: URL): Promise<string[]>;
  /** Why the URL is refused, if it is. A host that doesn't resolve within `timeoutMs` is judged by its name. */
  check(url: URL, timeoutMs: number): Promise<string | undefined>;
  /** A connected socket; for an `https` URL, one whose certificate is valid for the URL's host. */
  connect(url: URL, timeoutMs: number, options?: EgressConnectOptions): Promise<net.Socket>;
}

export class ConnectTimeout extends Error {}

/** The guard has refused every address of a host. */
export class EgressRefused extends Error {}

export async function systemLookUp(host: string): Promise<string[]> {
  return (await lookup(host, { all: true, hints: ADDRCONFIG })).map(({ address }) => address);
}

const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');
const portOf = (url: URL): number => Number(url.port || (url.protocol === 'https:' ? 443 : 80));

export function createConnector(options: EgressOptions): Connector {
  const { allow = [], allowSetting = 'WEIR_UPSTREAM_ALLOW', ownSockets, ca, lookUp = systemLookUp } = options;
  let secureContext: tls.SecureContext | undefined;
  const lookUps = new Map<string, Promise<string[]>>();

  /** Node resolves two names at a time, so retries for one whose servers are silent would hold up all others. */
  function sharedLookUp(host: string): Promise<string[]> {
    const running = lookUps.get(host) ?? lookUp(host).finally(() => lookUps.delete(host));
    lookUps.set(host, running);
    return running;
  }

  function objection(host: string, address: string | undefined, port: number): string | undefined {
    // Listing the interfaces is slow, and matters only for Weir's own ports.
    const interfaces = ownSockets.some((own) => own.port === port)
      ? Object.values(networkInterfaces()).flat()
      : [];
    const ownAddresses = interfaces.flatMap((own) => own?.address ?? []);
    return objectionTo({ host, address, port }, { allow, allowSetting, ownSockets, ownAddresses });
  }

  function permitted(url: URL, addresses: readonly string[]): string[] {
    const objections = addresses.map((address) => objection(hostOf(url), address, portOf(url)));
    if (!objections.includes(undefined)) throw new EgressRefused(objections[0]);
    return addresses.filter((_, index) => objections[index] === undefined);
  }

  async function resolve(url: URL): Promise<string[]> {
    const host = hostOf(url);
    return permitted(url, net.isIP(host) ? [host] : [...new Set(await sharedLookUp(host))]);
  }

  async function check(url: URL, timeoutMs: number): Promise<string | undefined> {
    try {
      if (await Promise.race([resolve(url), sleep(timeoutMs, undefined, { ref: false })])) return undefined;
    } catch (error) {
      if (error instanceof EgressRefused) return error.message;
    }
    return objection(hostOf(url), undefined, portOf(url));
  }

  async function connect(url: URL, timeoutMs: number, given: EgressConnectOptions = {}): Promise<net.Socket> {
    const isSecure = url.protocol === 'https:';
    const host = hostOf(url);
    const isAddress = net.isIP(host) !== 0;
    // The socket connects to the very addresses that were judged, so a name can't change its meaning between.
    const judged = async (): Promise<string[]> =>
      given.addresses ? permitted(url, await given.addresses()) : resolve(url);
    const guardedLookup: net.LookupFunction = (_host, _options, done) =>
      void judged().then(
        (addresses) =>
          done(
            null,
            addresses.map((address) => ({ address, family: net.isIP(address) })),
          ),
        (error: Error) => done(error, []),
      );
    // Node looks up no address.
    if (isAddress) await judged();

    return new Promise((connected, reject) => {
      const { onread, signal } = given;
      signal?.throwIfAborted();
      const target = { host, port: portOf(url), onread, lookup: guardedLookup, autoSelectFamily: true };
      const socket = isSecure
        ? tls.connect({
            ...target,
            servername: isAddress ? undefined : host,
            secureContext: (secureContext ??= tls.createSecureContext({ ca })),
            ALPNProtocols: ['http/1.1'],
          })
        : net.connect(target);
      const timer = setTimeout(
        () => socket.destroy(new ConnectTimeout('connecting took too long')),
        timeoutMs,
      );
      const abort = (): void => void socket.destroy(signal!.reason as Error);
      signal?.addEventListener('abort', abort);
      socket.on('error', reject).once('close', () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', abort);
      });
      socket.once(isSecure ? 'secureConnect' : 'connect', () => {
        clearTimeout(timer);
        connected(socket.setNoDelay().setKeepAlive(true, 60_000));
      });
    });
  }

  return { resolve, check, connect };
}
