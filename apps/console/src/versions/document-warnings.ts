import type { VersionDiff } from '@weir/contracts';
import { addedWarnings, checkStoredDocument } from '@weir/policy';
import { placeOf } from '../editor/place-of';

/** Shows the reviewer what the author was warned of, where this change brought it about. */
export function withDocumentWarnings(diff: VersionDiff): VersionDiff {
  const [before, after] = [diff.before, diff.after].map((each) => checkStoredDocument(each).document);
  const added = (after ? addedWarnings(before, after) : []).map((warning) => ({
    text: `${placeOf(warning, after)}: ${warning.message}`,
  }));
  return { ...diff, warnings: [...diff.warnings, ...added] };
}
