import { authRoutes, defaultTenant } from '@weir/contracts';
import { readSettings } from '@weir/runtime';
import { z } from 'zod';
import { Client } from './client';
import { failure, type OutputOptions } from './output';

export interface RemoteOptions extends OutputOptions {
  tenant?: string;
}

export interface TenantConnection {
  client: Client;
  tenant: string;
}

const settingsSchema = z.object({
  WEIR_URL: z
    .string()
    .refine(
      (url) => /^https?:\/\/[^@?#]+$/i.test(url) && URL.canParse(url),
      "must be the control plane's address, such as https://weir.example.com",
    )
    .default('http://127.0.0.1:3000'),
  WEIR_TOKEN: z
    .string('must be set to an API token, which the console makes')
    .regex(/^[ -~]+$/, 'must be an API token, on one line'),
  WEIR_TENANT: z.string().optional(),
});

/** Checks the tenant first, so that a later 404 is about the thing that was asked for. */
export async function connect(options: RemoteOptions): Promise<TenantConnection> {
  const { WEIR_URL, WEIR_TOKEN, WEIR_TENANT } = readSettings(settingsSchema, process.env);
  const client = new Client(WEIR_URL, WEIR_TOKEN);
  const { memberships } = await client.call(authRoutes.getMe, {});
  const tenants = memberships.map(({ tenant }) => tenant);
  const tenant = options.tenant ?? WEIR_TENANT ?? (tenants.length === 1 ? tenants[0]! : defaultTenant);
  if (tenants.includes(tenant)) return { client, tenant };
  const choice = tenants.length > 0 ? ` Give --tenant one of: ${tenants.slice(0, 20).join(', ')}.` : '';
  throw failure(`This token knows no tenant "${tenant}".${choice}`);
}

export interface ServiceConnection {
  client: Client;
  params: { tenant: string; service: string };
}

/** `name` is `service` or `tenant/service`. */
export async function connectTo(name: string, options: RemoteOptions): Promise<ServiceConnection> {
  const [, named, service] = /^(?:([^/]+)\/)?([^/.][^/]*)$/.exec(name) ?? [];
  if (service === undefined) throw failure(`"${name}" is no service. Write it as NAME or TENANT/NAME.`);
  if (named !== undefined && (options.tenant ?? named) !== named) {
    throw failure(`"${name}" and --tenant ${options.tenant} name two tenants. Leave one out.`);
  }
  const { client, tenant } = await connect({ tenant: named ?? options.tenant });
  return { client, params: { tenant, service } };
}
