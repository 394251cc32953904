// A process that calls one library as fast as it answers, for as many seconds as each message says.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { CONNECTIONS } from '../rig/wrk';
import { FIRST_CALLER, keyOf, type Workload } from '../workloads';

export interface Library {
  decide(key: string): boolean | Promise<boolean>;
  /** Decisions made without Redis. */
  fallbacks(): number;
}

export interface DriverOptions {
  /** Of a module that exports `open`. */
  path: string;
  redisUrl: string;
  workload: Workload;
}

export interface Driven {
  requests: number;
  refused: number;
  fallbacks: number;
  seconds: number;
}

/** A server reads its sockets now and then, even if every decision comes from memory. */
const MAX_IN_A_TURN = 64;

const { path, redisUrl, workload } = JSON.parse(process.argv[2]!) as DriverOptions;
const keys = Array.from({ length: workload.callers }, (_, index) => keyOf(FIRST_CALLER + index));
let next = 0;

async function drive(library: Library, seconds: number): Promise<Driven> {
  const startedAt = performance.now();
  let [requests, refused] = [0, 0];
  async function callInTurn(): Promise<void> {
    while (performance.now() - startedAt < seconds * 1000) {
      let waited = false;
      for (let call = 0; call < MAX_IN_A_TURN; call++) {
        let allowed = library.decide(keys[next++ % keys.length]!);
        if (typeof allowed !== 'boolean') [allowed, waited] = [await allowed, true];
        requests++;
        if (!allowed) refused++;
      }
      if (!waited) await nextTurn();
    }
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, callInTurn));
  return {
    requests,
    refused,
    fallbacks: library.fallbacks(),
    seconds: (performance.now() - startedAt) / 1000,
  };
}

const { open } = (await import(path)) as { open: (url: string, workload: Workload) => Promise<Library> };
const library = await open(redisUrl, workload);
process.on('message', (seconds: number) => void drive(library, seconds).then((done) => process.send!(done)));
console.log('ready');
