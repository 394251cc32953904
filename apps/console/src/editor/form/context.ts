import { formatPath, type Problem } from '@weir/policy';
import { createContext, use } from 'react';
import { isWithin, valueAt, type Data, type Path } from '../draft/data';

/** The field to move the focus to. Each request is a new object, so that the same field can be asked for twice. */
export interface FocusTarget {
  path: string;
}

export interface FormState {
  data: Data;
  problems: Problem[];
  focusTarget: FocusTarget | undefined;
  set: (path: Path, value: unknown) => void;
  goTo: (path: Path) => void;
}

export const FormContext = createContext<FormState | null>(null);

export function useForm(): FormState {
  const form = use(FormContext);
  if (!form) throw new Error('A field stands outside the form.');
  return form;
}

interface FieldState {
  value: unknown;
  set: (value: unknown) => void;
  /** Spread onto the input. */
  marks: { error: string | undefined; 'data-field': string };
}

export function useField(path: Path): FieldState {
  const { data, problems, set } = useForm();
  const name = formatPath(path);
  return {
    value: valueAt(data, path),
    set: (value) => set(path, value),
    marks: { error: problems.find((problem) => isWithin(problem.path, name))?.message, 'data-field': name },
  };
}
