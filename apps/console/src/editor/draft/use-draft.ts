import { useDebouncedCallback, useWindowEvent } from '@mantine/hooks';
import { useRef, useState } from 'react';
import type { Draft } from './draft';
import { DraftStore, type DraftEntry } from './storage';

const STORE_DELAY_MS = 400;

const store = new DraftStore(localStorage);

// A draft that is only in memory needs the question on every screen, the sign-in form included.
window.addEventListener('beforeunload', (event) => {
  if (!store.flush()) event.preventDefault();
});

export interface DraftState {
  draft: Draft;
  /** `unstored`: the latest changes would not survive a reload. */
  status: 'untouched' | 'stored' | 'unstored';
  /** The person's other drafts of this service. */
  others: DraftEntry[];
  change: (draft: Draft) => void;
  open: (other: DraftEntry) => void;
  /** The open draft, unless another is given. */
  discard: (other?: DraftEntry) => void;
}

/** The draft that this tab had open, or else the newest. `from` asks for one that revises that version. */
function findDraft(scope: string, from: number | undefined): DraftEntry | undefined {
  const entries = store.list(scope).filter(({ draft }) => from === undefined || draft.from === from);
  return entries.find(({ key }) => key === sessionStorage.getItem(scope)) ?? entries[0];
}

/** The work in progress in `scope`, or `fresh` until there is some. */
export function useDraft(scope: string, from: number | undefined, fresh: Draft): DraftState {
  const snapshot = (entry: DraftEntry | undefined): Snapshot => ({
    entry,
    draft: entry?.draft,
    isStored: entry?.isStored ?? true,
    others: store.list(scope).filter(({ key }) => key !== entry?.key),
  });
  const [state, setState] = useState(() => snapshot(findDraft(scope, from)));
  const { entry } = state;
  // A dialog may hold a `change` from before the first edit, which must not start a second draft.
  const latest = useRef(entry);

  function show(shown: DraftEntry | undefined): void {
    latest.current = shown;
    store.flush();
    if (shown) sessionStorage.setItem(scope, shown.key);
    setState(snapshot(shown));
  }
  const storeSoon = useDebouncedCallback(() => show(entry), { delay: STORE_DELAY_MS, flushOnUnmount: true });
  useWindowEvent('storage', ({ key }) => {
    if (key !== null && !key.startsWith(scope)) return;
    if (entry) store.restore(entry);
    show(entry);
  });

  return {
    draft: state.draft ?? fresh,
    status: !entry ? 'untouched' : state.isStored ? 'stored' : 'unstored',
    others: state.others,
    change(draft) {
      const updated = store.update(latest.current ?? scope, draft);
      latest.current = updated;
      sessionStorage.setItem(scope, updated.key);
      setState((last) => ({ ...last, entry: updated, draft }));
      storeSoon();
    },
    open: show,
    discard(other) {
      const removed = other ?? entry;
      if (removed) store.remove(removed);
      show(other ? entry : undefined);
    },
  };
}

interface Snapshot {
  /** The store changes an entry in place, so what is rendered of it is copied beside it. */
  entry: DraftEntry | undefined;
  draft: Draft | undefined;
  isStored: boolean;
  others: DraftEntry[];
}
