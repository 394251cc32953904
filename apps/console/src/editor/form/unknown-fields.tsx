import { Alert, Button, Group, Stack, Text } from '@mantine/core';
import { formatPath, shortFingerprint } from '@weir/policy';
import { useMemo, type ReactNode } from 'react';
import { Mono } from '../../ui/cells';
import { asText, isWithin, valueAt, type Path } from '../draft/data';
import { unknownFields } from '../draft/known-fields';
import { useForm } from './context';

const MAX_LISTED = 20;

/** Fields that were written as YAML and have no input: those of the rule at `rule`, or else those outside the rules. */
export function UnknownFields({ rule }: { rule?: number }): ReactNode {
  const { data, problems, set } = useForm();
  const isValid = problems.length === 0;
  const paths = useMemo((): Path[] => {
    if (isValid) return [];
    if (rule === undefined) return unknownFields({ ...data, rules: [] });
    const inRule = unknownFields({ rules: [valueAt(data, ['rules', rule])] });
    return inRule.map((path) => path.with(1, rule));
  }, [data, rule, isValid]);
  if (paths.length === 0) return null;
  return (
    <Alert color="red" role="note" py="xs">
      <Stack gap="xs">
        {paths.slice(0, MAX_LISTED).map((path) => {
          const name = formatPath(path);
          const shown = formatPath(path.slice(rule === undefined ? 0 : 2));
          return (
            <Group key={name} gap="xs" wrap="nowrap">
              <Text flex={1} miw={0} lineClamp={3}>
                <Mono>{`${shown}: ${shortFingerprint(asText(valueAt(data, path)))}`}</Mono>{' '}
                {problems.find((problem) => isWithin(problem.path, name))?.message ?? 'Unknown field.'}
              </Text>
              <Button
                size="xs"
                variant="default"
                aria-label={`Remove ${shown}`}
                data-field={name}
                onClick={() => set(path, undefined)}
              >
                Remove
              </Button>
            </Group>
          );
        })}
      </Stack>
    </Alert>
  );
}
