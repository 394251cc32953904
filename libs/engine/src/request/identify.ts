// Step 1: who sent the request, and whether they are blocked or exempt. The only step that may wait before deciding.
import type { CustomerStore } from '../identity/customers';
import type { RequestContext } from './context';
import { matchingRules } from './match';

/** Gives a promise only where the decision depends on a JWT that has not been verified before. */
export function identify(context: RequestContext, customers: CustomerStore): Promise<void> | undefined {
  screenAddress(context, customers);
  if (context.blocked) return undefined;
  const verification = context.identity.verifyToken();
  if (verification && dependsOnUser(context, customers)) {
    return verification.then(() => screenCaller(context, customers));
  }
  screenCaller(context, customers);
  return undefined;
}

function screenAddress(context: RequestContext, customers: CustomerStore): void {
  const { service, identity, request } = context;
  // A descriptor that states no address has only Envoy's own.
  if (context.isDescriptor && !request.stated?.ip) return;
  context.blocked = context.purpose === 'check' && customers.blocksAddress(service.config.tenant, identity);
  context.exempt =
    !service.exempt.isEmpty &&
    service.exempt.covers(identity.address().address, undefined, request.stated?.ipPrefixLength);
}

function screenCaller(context: RequestContext, customers: CustomerStore): void {
  const { service, identity, purpose } = context;
  context.blocked = purpose === 'check' && customers.blocksCaller(service.config.tenant, identity);
}

/** A slow key server must not delay the requests that no rule or block reads the user of. */
function dependsOnUser(context: RequestContext, customers: CustomerStore): boolean {
  if (customers.hasCallerBlocks(context.service.config.tenant)) return true;
  return !context.exempt && matchingRules(context).some(({ compiled }) => compiled.readsUser);
}
