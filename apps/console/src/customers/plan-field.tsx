import { Text } from '@mantine/core';
import { useDebouncedState } from '@mantine/hooks';
import { customerRoutes, planHints } from '@weir/contracts';
import { useId, type ReactNode } from 'react';
import { useApi } from '../api/queries';
import { useSession } from '../shell/session';
import { Field } from '../ui/form';

/** The plans that the tenant's live rules name. */
export function usePlans(): string[] {
  const { tenant } = useSession();
  return useApi(customerRoutes.listPlans, { params: { tenant } }).data?.items ?? [];
}

/** A form's field `plan`. It takes any name, since a plan with the base limits stands in no rule. */
export function PlanField({ defaultValue }: { defaultValue: string }): ReactNode {
  const plans = usePlans();
  const listId = useId();
  const [plan, setPlan] = useDebouncedState(defaultValue, 300);
  return (
    <div>
      <Field
        name="plan"
        label="Plan"
        description="Without one, its account’s plan applies"
        defaultValue={defaultValue}
        list={listId}
        onChange={({ target }) => setPlan(target.value.trim())}
        data-autofocus
      />
      <datalist id={listId}>
        {plans.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <Text role="status" size="xs" mt={4}>
        {planHints([{ plan }], plans)}
      </Text>
    </div>
  );
}
