import { BLOCK_KINDS } from '@weir/contracts';
import { readCaller } from '@weir/policy';
import { useState } from 'react';
import { useFilter, type Filter } from '../ui/filters';

/** The form of a search that is sure to hold no API key, if it has one. */
function shareable(typed: string): string | undefined {
  return readCaller(typed, { kinds: BLOCK_KINDS }).name?.replace(/…$/, '');
}

/** Bare text may be a key, so unlike other filters it stays out of the URL and the browser's history. */
export function useCallerSearch(): Filter {
  const [shared, setShared] = useFilter('search');
  const [unshared, setUnshared] = useState('');

  function set(typed: string): void {
    const safe = shareable(typed);
    setShared(safe ?? '');
    setUnshared(safe ? '' : typed);
  }

  return [unshared || shared, set];
}
