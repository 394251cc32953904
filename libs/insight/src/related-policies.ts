import { takesOn, type ServicePolicy } from '@weir/policy';

/** Those of a tenant's live documents that bear on a document: for a shared quota, all whose requests it counts too. */
export function relatedPolicies(subject: ServicePolicy, live: readonly ServicePolicy[]): ServicePolicy[] {
  const forms = [subject, ...live.filter(({ service }) => service === subject.service)];
  const served = live.filter((policy) => forms.some((form) => policy === form || takesOn(policy, form)));
  return live.filter(
    (policy) => served.includes(policy) || [subject, ...served].some((each) => takesOn(each, policy)),
  );
}
