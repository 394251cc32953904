export { createFront, defaultClientTimeoutMs } from './front';
export type { LeanHandler, Reply, ReplyObserver } from './lean-connection';
export { hasNoBody, maxResponseHead, ResponseReader, type ResponseSink } from './response-reader';
export { afterDecisions } from './turn';
export { Watchlist, type Watched } from './watchlist';
export { closeLine, dateLine, headerLines, statusLine } from './wire';
