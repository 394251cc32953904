import { quote, type Parsed } from './parsed';

const DEFAULT_TENANT = 'default';
const SERVICE_NAME = /^(?:([A-Za-z0-9][\w.-]{0,99})\/)?([A-Za-z0-9][\w.-]{0,99})$/;

/** Envoy sends its domain as configured, so it is compared exactly. */
export function parseEnvoyDomain(typed: string): Parsed<string> {
  if (typed.includes('*')) return { problem: 'A domain has no wildcards. List each one.' };
  if (/^[!-+\--~]{1,800}$/.test(typed)) return { value: typed };
  return {
    problem: `${quote(typed)} is not one domain such as default/eg/http: up to 800 ASCII characters, without spaces or commas.`,
  };
}

/** The domains that a service answers without listing them. */
export function ownDomainsOf(service: string, tenant: string = DEFAULT_TENANT): string[] {
  return tenant === DEFAULT_TENANT ? [`${tenant}/${service}`, service] : [`${tenant}/${service}`];
}

/** The service, live or not, that has this domain as its name. Undefined where no service could. */
export function serviceNamedBy(domain: string): { tenant: string; name: string } | undefined {
  const [, tenant = DEFAULT_TENANT, name] = SERVICE_NAME.exec(domain) ?? [];
  return name === undefined ? undefined : { tenant, name };
}
