import { usageRoutes, type Impact } from '@weir/contracts';
import { counted } from '@weir/insight';
import { formatCaller } from '@weir/policy';
import { callerTable, joinSections, ruleTable } from '../replay/format';
import { connectTo, type RemoteOptions } from './connect';
import { print, table } from './output';

function formatImpact({ summary, caveat, sample, unjudged, result, outlook }: Impact): string[] {
  const left = unjudged.map(({ rule, reason }) => `Left out ${rule}: ${reason}`);
  if (!result) return joinSections([[summary], left]);
  const share = sample.oneCallerIn > 1 ? `, 1 caller in ${sample.oneCallerIn}` : '';
  return joinSections([
    [
      summary,
      ...(caveat ? [caveat] : []),
      `From a sample of ${counted(sample.requests, 'request')} by ${counted(sample.callers, 'caller')}${share}.`,
    ],
    table(
      ['NEAREST TO A NEW LIMIT', 'RULE', 'LOCATION', 'USED', 'NEW LIMIT'],
      (outlook?.nearest ?? []).map(({ caller, rule, location, used, terms }) => [
        formatCaller(caller),
        rule,
        location,
        used.toLocaleString('en'),
        terms,
      ]),
    ),
    ruleTable(result),
    callerTable('NEWLY AFFECTED', result.newlyAffected?.callers ?? []),
    [...result.notes.filter((note) => note !== caveat), ...left],
  ]);
}

export async function showImpact(name: string, version: number, options: RemoteOptions): Promise<void> {
  const { client, params } = await connectTo(name, options);
  const impact = await client.call(usageRoutes.getImpact, { params: { ...params, version } });
  print(options, impact, formatImpact(impact));
}
