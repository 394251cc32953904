import { isUnderQuota, type ServicePolicy } from '@weir/policy';

/** The live policies that a simulation of `subject` needs: its own, its shared quotas, and a shared quota's services. */
export function relatedPolicies(subject: ServicePolicy, live: readonly ServicePolicy[]): ServicePolicy[] {
  const forms = [subject, ...live.filter(({ service }) => service === subject.service)];
  const served = live.filter((policy) => forms.some((form) => policy === form || isUnderQuota(policy, form)));
  return live.filter(
    (policy) => served.includes(policy) || [subject, ...served].some((each) => isUnderQuota(each, policy)),
  );
}
