import type { CallerRecord } from '@weir/engine';
import { RequestIdentity, type Caller } from '@weir/policy';
import type { RecordedRequest } from '../simulation/recorded-request';
import { Simulation, type SimulatedDecision } from '../simulation/simulation';
import { LogRouter } from './log-router';

/** Bounds the memory for names. A name that is forgotten is only asked for again. */
const MAX_REMEMBERED = 200_000;

/** Gives the records of these callers and of their accounts. */
export type RecordReader = (callers: string[]) => Promise<CallerRecord[]>;

/** Reads the records that a log's requests need as the replay goes, since a tenant may have millions. */
export class RecordLoader {
  /** Has no rules, and only finds who sent a request. */
  private readonly probe: Simulation;
  private readonly router: LogRouter;
  private readonly asked = new Set<string>();

  constructor(
    private readonly read: RecordReader,
    private readonly simulation: Simulation,
  ) {
    const { policies } = simulation.options;
    this.probe = new Simulation({ policies: policies.map((policy) => ({ ...policy, rules: [] })) });
    this.router = new LogRouter(policies);
  }

  async loadFor(requests: readonly RecordedRequest[]): Promise<void> {
    if (this.asked.size > MAX_REMEMBERED) this.asked.clear();
    const names = requests.flatMap((request) => this.namesIn(request));
    const unknown = [...new Set(names)].filter((name) => !this.asked.has(name));
    for (const name of unknown) this.asked.add(name);
    if (unknown.length > 0) this.simulation.addRecords(await this.read(unknown));
  }

  /** Every name that the engine would look for a record under, such as each spelling of a key. */
  private namesIn(request: RecordedRequest): string[] {
    const service = this.router.serviceOf(request);
    if (service === undefined) return [];
    const decided = this.probe.decide(request, { service, location: 'default' }) as
      SimulatedDecision | undefined;
    if (!decided) return [];
    const { request: facts, policy, identityContext } = decided.identity;
    const names: string[] = [];
    const listening = { ...identityContext, membershipOf: ({ name }: Caller) => void names.push(name) };
    new RequestIdentity(facts, policy, listening).plan('either');
    return names;
  }
}
