import { notifications } from '@mantine/notifications';
import { writtenLimitsSchema } from '@weir/contracts';
import { callerParts, parseCaller, readCaller } from '@weir/policy';
import { useEffect, useEffectEvent } from 'react';
import { useSearchParams } from 'react-router';
import type { Data, Path } from './draft/data';
import { prefilled } from './draft/prefill';

/** `caller` may be a name, such as `user:alice`, or the bare value. `value` is taken as it is. */
function valueIn(caller: string): string {
  return parseCaller(callerParts(readCaller(caller).name ?? '')[0] ?? '')?.value ?? caller;
}

function limitsIn(json = ''): unknown[] | undefined {
  try {
    return writtenLimitsSchema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** Acts on the fields of a `Prefill` in the query, and takes them out of the URL so that a reload doesn't again. */
export function usePrefill(
  data: Data | undefined,
  setData: (data: Data) => void,
  goTo: (path: Path) => void,
): void {
  const [params, setParams] = useSearchParams();
  const askedRule = data && params.get('rule');
  const apply = useEffectEvent((rule: string) => {
    const { rule: _rule, caller, value, limit, current, exists, ...others } = Object.fromEntries(params);
    const result =
      data &&
      prefilled(data, {
        rule,
        caller: value ?? (caller && valueIn(caller)),
        limit,
        current: limitsIn(current),
        exists: exists !== undefined,
      });
    if (!result) notifications.show({ color: 'yellow', message: `This draft has no rule named ${rule}.` });
    else {
      if (result.data !== data) setData(result.data);
      goTo(result.path);
    }
    setParams(others, { replace: true, preventScrollReset: true });
  });
  useEffect(() => {
    if (askedRule) apply(askedRule);
  }, [askedRule]);
}
