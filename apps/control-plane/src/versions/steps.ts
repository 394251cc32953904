import type { VersionComment } from '@weir/contracts';
import type { Actor } from '../auth/actor';
import type { Transaction } from '../database/database';
import { ApiProblem } from '../http/problem';
import type { VersionRow } from './version-store';

export type OptionalComment = string | null | undefined;

export function wrongState({ number, state }: VersionRow, step: string): ApiProblem {
  return new ApiProblem(409, 'wrong-state', `Version ${number} is ${state}, so it cannot be ${step}.`);
}

export async function saveStepComment(
  tx: Transaction,
  actor: Actor,
  version: VersionRow,
  action: VersionComment['action'],
  text: OptionalComment,
): Promise<void> {
  if (text) await tx.comment.create({ data: { versionId: version.id, authorId: actor.id, action, text } });
}
