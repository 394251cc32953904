import { callerWithAliases, foldedUnlessHashed, type Caller } from '@weir/policy';

const USER = 'user:';

/** Finds the records and blocks of a user whom a service names in folded form, however they spell the name. */
export class UserSpellings {
  private readonly byFoldedName = new Map<string, string[]>();

  /** Tells it whether a record or a block has this name. */
  set(name: string, isStored: boolean): void {
    if (!name.startsWith(USER)) return;
    const folded = USER + foldedUnlessHashed(name.slice(USER.length));
    if (folded === name) return;
    const others = this.byFoldedName.get(folded)?.filter((each) => each !== name) ?? [];
    // Sorted, so that every node takes the same record where there are two.
    const spellings = isStored ? [...others, name].sort() : others;
    if (spellings.length > 0) this.byFoldedName.set(folded, spellings);
    else this.byFoldedName.delete(folded);
  }

  withSpellings(caller: Caller): Caller {
    const spellings = this.byFoldedName.get(caller.name);
    return spellings ? callerWithAliases(caller.name, [caller.name, ...spellings]) : caller;
  }
}
