import type { BlockInput, BlockView } from '@weir/contracts';

/** A range with a shorter prefix is more than one provider's network, and most likely a slip. */
const USUAL_PREFIX_LENGTH = { 4: 16, 6: 32 };

function wideRangeRisk(caller: string): string | undefined {
  const [, base, prefix] = /^ip:(.+)\/(\d+)$/.exec(caller) ?? [];
  if (!base) return undefined;
  const family = base.includes(':') ? 6 : 4;
  const length = Number(prefix);
  if (length >= USUAL_PREFIX_LENGTH[family]) return undefined;
  const share = length === 0 ? 'every IPv' : `one in ${(2 ** length).toLocaleString('en')} of all IPv`;
  return `This blocks ${base}/${length}, which is ${share}${family} address${length === 0 ? '' : 'es'}.`;
}

function shorteningRisk(until: string, existing: BlockView | undefined): string | undefined {
  if (!existing || existing.until <= until) return undefined;
  const end = `${existing.until.slice(0, 16).replace('T', ' ')} UTC`;
  return `This shortens a block that ${existing.createdBy} set until ${end}, for "${existing.reason}".`;
}

/** What a person should confirm before this block is made, in sentences. Empty if nothing. */
export function describeRisks({ caller, until }: BlockInput, existing: BlockView | undefined): string {
  return [wideRangeRisk(caller), shorteningRisk(until, existing)].filter(Boolean).join(' ');
}
