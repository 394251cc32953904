import { createMemoryLimiter } from '@weir/limiter';
import { parseQuotaFile, resolveDocument } from '@weir/policy';
import { createEngine } from '../engine';

export const PROXY = '10.0.0.1';
export const CLIENT = '198.51.100.7';

/** A document for the service `shop`, as a live config. */
export function configOf(document, tenant = 'default') {
  const upstream = document.appliesTo ? undefined : 'http://127.0.0.1:9000';
  const { documents, problems } = parseQuotaFile(JSON.stringify({ service: 'shop', upstream, ...document }));
  if (problems.length > 0) throw new Error(JSON.stringify(problems));
  return { tenant, version: 1, policy: resolveDocument(documents[0]) };
}

/** A header that is given as a list stands for repeated lines. */
export function requestOf({ headers = {}, ...facts } = {}) {
  const headerLines = (name) => (Object.hasOwn(headers, name) ? [headers[name]].flat() : []);
  return {
    method: 'GET',
    target: '/',
    peer: CLIENT,
    peerIsGateway: false,
    header: (name) => (Object.hasOwn(headers, name) ? headerLines(name).join(', ') : undefined),
    headerLines,
    ...facts,
  };
}

export const stating = (stated, facts = {}) => ({ peer: '127.0.0.1', peerIsGateway: true, stated, ...facts });

/** An engine on the real limiter and a clock that stands still. Requests go to the first document's service. */
export function startEngine(documents, options = {}) {
  const clock = { ms: Date.UTC(2030, 0, 1) };
  const now = () => clock.ms;
  const limiter = createMemoryLimiter({ now });
  const engine = createEngine({
    limiter,
    location: 'default',
    trustedProxies: ['10.0.0.0/8'],
    now,
    ...options,
  });
  const publish = (next) => engine.configure([next].flat().map((document) => configOf(document)));
  publish(documents);
  const service = (name?) => (name ? engine.service(name) : engine.services()[0]);
  const send = (request = {}) => engine.decide(service(request.service), requestOf(request));
  const open = (request = {}) => engine.open(service(request.service), requestOf(request), request.isUp);
  return {
    engine,
    clock,
    publish,
    service,
    send,
    open,
    outcomes: (...requests) => requests.map((request) => send(request).outcome),
    callers: (request) => send(request).limits.map(({ caller }) => caller),
    /** How many of many such requests pass. */
    allowance: (request = {}) =>
      Array.from({ length: 100 }, () => send(request)).filter(({ outcome }) => outcome === 'allowed').length,
  };
}
