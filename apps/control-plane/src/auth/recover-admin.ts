import { emailSchema, type IssuedLink } from '@weir/contracts';
import { createLogger, UserError, type Environment } from '@weir/runtime';
import { existsSync } from 'node:fs';
import { AuditLog } from '../audit/audit-log';
import { Database } from '../database/database';
import { consoleUrl, readControlPlaneSettings } from '../settings';
import { Accounts } from './accounts';
import { issueLink } from './issue-link';

/** Makes a link whose user becomes an admin with a new password. Access to the database is the only check. */
export async function recoverAdmin(
  address: string,
  environment: Environment,
  assetsDirectory: string,
): Promise<IssuedLink> {
  const email = emailSchema.safeParse(address).data;
  if (email === undefined) throw new UserError(`${JSON.stringify(address)} is not an email address.`);
  const settings = readControlPlaneSettings(environment);
  if (!settings.DATABASE_URL && !existsSync(settings.WEIR_DATA_DIR)) {
    throw new UserError(
      `There is no database in ${settings.WEIR_DATA_DIR}. Set DATABASE_URL or WEIR_DATA_DIR.`,
    );
  }
  const database = await Database.open(settings, {
    environment,
    assetsDirectory,
    log: createLogger('admin', environment),
  });
  try {
    return await database.transaction(async (tx) => {
      await new AuditLog().record(tx, await new Accounts().systemActor(tx, 'weir'), {
        action: 'person.recover-admin',
        subject: email,
      });
      const { link, expiresAt } = await issueLink(tx, consoleUrl(settings), {
        kind: 'reset',
        email,
        role: 'admin',
      });
      return { link, expiresAt };
    });
  } finally {
    await database.close();
  }
}
