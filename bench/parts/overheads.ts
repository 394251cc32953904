// What features cost: each is a node that has it, taking turns with a node that doesn't.
import { waitFor } from '@weir/testing';
import { startUpstream } from '../contenders/nginx';
import { install, startNode, startWeir, stopControlPlane } from '../contenders/weir';
import { megabytesOf } from '../rig/machine';
import { ask, underLoad } from '../rig/measure';
import { figure } from '../rig/report';
import { requestText } from '../rig/requests';
import { interleave, medianRatio, warmUp, type Round } from '../rig/rounds';
import type { Effort, Run } from '../rig/run';
import {
  BLOCKED_ADDRESS,
  BLOCKED_RANGES,
  manyCustomers,
  manyServices,
  RECORDS,
  serviceName,
  SERVICES,
} from '../seeds';
import { BUSY, MANY, quotaDocument, ruleOf, type Workload } from '../workloads';

/** Differences of a few percent need more rounds. */
const finely = ({ rounds, size }: Effort): Effort => ({ rounds: 5 * rounds - 4, seconds: 1, size });

const lossPercent = (loaded: Round[], bare: Round[]): number => 100 * (1 - medianRatio(loaded, bare));

export async function overheads(run: Run): Promise<void> {
  await ofUsageAndCustomers(run);
  await ofServices(run);
}

/** Under forward auth, where they are the largest share of a request. */
async function ofUsageAndCustomers({ lab, report, effort }: Run): Promise<void> {
  const installation = await install(lab, quotaDocument());
  const plain = await startNode(lab, installation);
  const unrecorded = { ...(await startNode(lab, installation, { WEIR_USAGE: 'false' })), name: 'no usage' };
  await stopControlPlane(installation);

  // Only a caller whose record was found gets the limit that the rounds check for.
  const byPlan = (workload: Workload): object => ({
    ...ruleOf({ ...workload, amount: 1 }),
    overrides: [{ plans: ['pro'], limit: `${workload.amount}/${workload.windowSeconds}s` }],
  });
  const document = quotaDocument();
  document.rules.splice(0, 2, byPlan(BUSY), byPlan(MANY));
  const seeded = await install(lab, document, { seed: manyCustomers });
  const customers = { ...(await startNode(lab, seeded)), name: 'records and blocks' };
  const blocked = requestText('forward auth', BUSY).replace(/(?<=X-Forwarded-For: ).*/, BLOCKED_ADDRESS);
  await waitFor('a block holds', async () => (await ask(customers.node.checkUrl, blocked)).includes(' 403 '));
  await stopControlPlane(seeded);

  const held = `${figure(RECORDS)} records and ${figure(BLOCKED_RANGES)} blocked ranges`;
  for (const workload of [BUSY, MANY]) {
    const cases = [plain, unrecorded, customers].map((node) =>
      underLoad(lab, node, 'forward auth', workload),
    );
    const [usual, withoutUsage, withCustomers] = await interleave(workload.title, cases, finely(effort));
    report.atMost(
      `Throughput lost to usage recording, ${workload.title}`,
      lossPercent(usual!, withoutUsage!),
      5,
      '%',
    );
    report.atMost(
      `Throughput lost to ${held}, ${workload.title}`,
      lossPercent(withCustomers!, usual!),
      10,
      '%',
    );
    if (workload !== BUSY) continue;
    report.atMost(
      `A worker's memory for ${held}`,
      megabytesOf(customers.pids[0]!) - megabytesOf(plain.pids[0]!),
      40,
      ' MB',
    );
  }
}

/** Through the proxy, which has to find the service by its host. The callers are spread over the services. */
async function ofServices({ lab, report, effort }: Run): Promise<void> {
  const document = quotaDocument(await startUpstream(lab));
  const one = await startWeir(lab, document);
  const seeded = await install(lab, document, { seed: manyServices(1) });
  const many = { ...(await startNode(lab, seeded)), name: `${SERVICES} services` };
  await waitFor('all services run', async () => (await many.node.metric('weir_config_version')) === SERVICES);
  await stopControlPlane(seeded);
  for (const workload of [BUSY, MANY]) {
    const requests = Array.from({ length: Math.min(SERVICES, workload.callers) }, (_, index) =>
      requestText('proxy', workload, serviceName(index)),
    );
    // An audit reads 35,000 series, whose garbage would be collected in the next round. Its totals cover all rounds.
    const cases = [
      underLoad(lab, { ...one, audit: undefined }, 'proxy', workload),
      underLoad(lab, { ...many, audit: undefined }, 'proxy', workload, requests),
    ];
    // The first warm-up ends before every caller has its counter.
    for (const each of cases) await warmUp(each);
    const [withOne, withMany] = await interleave(workload.title, cases, finely(effort));
    for (const node of [one, many]) await node.audit?.();
    const extraPercent = 100 * (medianRatio(withOne!, withMany!) - 1);
    report.atMost(
      `Extra cost of ${figure(SERVICES)} services of 10 rules, ${workload.title}`,
      extraPercent,
      20,
      '%',
    );
  }
}
