import { Stack } from '@mantine/core';
import { useEffect, useRef, type ReactNode } from 'react';
import { isWithin } from '../draft/data';
import { FormContext, type FormState } from './context';
import { RulesPanel } from './rules-panel';
import { ServicePanel } from './service-panel';

/** The field that holds `path`, or else the first one in the nearest part that has any. */
function fieldFor(form: HTMLElement, path: string): HTMLElement | undefined {
  const fields = [...form.querySelectorAll<HTMLElement>('[data-field]')];
  const nameOf = (field: HTMLElement): string => field.dataset.field ?? '';
  for (let part = path; part !== ''; part = part.replace(/(^|[.[])[^.[]*$/, '')) {
    const field = fields.find((candidate) => isWithin(nameOf(candidate), part));
    if (field) return field;
  }
  return undefined;
}

interface FormViewProps {
  form: FormState;
  isNew: boolean;
  importer: ReactNode;
}

export function FormView({ form, isNew, importer }: FormViewProps): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const { focusTarget } = form;
  useEffect(() => {
    const field = focusTarget && element.current && fieldFor(element.current, focusTarget.path);
    field?.focus({ preventScroll: true });
    field?.scrollIntoView({ block: 'center' });
  }, [focusTarget]);

  return (
    <FormContext value={form}>
      <Stack ref={element}>
        <ServicePanel isNew={isNew} />
        <RulesPanel importer={importer} />
      </Stack>
    </FormContext>
  );
}
