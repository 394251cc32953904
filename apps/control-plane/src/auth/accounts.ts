import { Injectable } from '@nestjs/common';
import type { Transaction } from '../database/database';
import { actorOf, type Actor } from './actor';

/** Held while anybody gains or loses access, so that nothing is issued to or by somebody who is losing it. */
export const PEOPLE_LOCK = ['people'];

@Injectable()
export class Accounts {
  /** `weir` is the actor of what Weir does itself, or by a command on its own machine. */
  async systemActor(db: Transaction, handle: 'WEIR_ADMIN_TOKEN' | 'weir'): Promise<Actor> {
    const account = await db.account.findUniqueOrThrow({
      where: { kind_handle: { kind: 'system', handle } },
    });
    return actorOf({ ...account, memberships: [] });
  }
}
