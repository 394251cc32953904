import { Badge, Box, Group, Stack, Text, Title } from '@mantine/core';
import { IconTrash } from '@tabler/icons-react';
import { checkDocument, describeMatch, describeRule, resolveRule, type Rule } from '@weir/policy';
import { useMemo, type ReactNode } from 'react';
import { asText, valueAt, type Path } from '../draft/data';
import classes from '../editor.module.css';
import { ByField } from './by-field';
import { useForm } from './context';
import { CommaField, ListField, PairsField, SelectField, TextField } from './fields';
import { AddWindow, LimitFields } from './limit-fields';
import { AddOverride, Overrides } from './override-fields';
import { IconButton, Row, useFold } from './parts';
import { UnknownFields } from './unknown-fields';

const algorithms: Record<Rule['algorithm'], string> = {
  'token-bucket': 'Token bucket',
  'fixed-window': 'Fixed window',
  'sliding-window': 'Sliding window',
  'sliding-log': 'Sliding log',
  'leaky-bucket': 'Leaky bucket',
};
const modes: Record<Rule['mode'], string> = { enforce: 'Enforce', shadow: 'Shadow: only report' };
const fallbacks: Record<Rule['onStoreFailure'], string> = {
  local: 'Count on each node',
  allow: 'Allow everything',
  deny: 'Answer 503',
};

const foldedFields = [
  ...['algorithm', 'mode', 'onStoreFailure', 'cost', 'maxWait', 'upstream', 'unit', 'costHeader'].map(
    (field) => [field],
  ),
  ...['except', 'headers', 'attributes'].map((field) => ['match', field]),
];

/** What a rule means, whatever is wrong elsewhere in the draft. */
function sentenceOf(rule: unknown): string | undefined {
  const essentials = ['match', 'by', 'limit', 'algorithm', 'unit'].map((field) => [
    field,
    valueAt(rule, [field]),
  ]);
  // It is checked as a shared quota's rule, which needs no upstream and no source of users.
  const alone = {
    service: 'any',
    appliesTo: 'all',
    rules: [{ name: 'any', ...Object.fromEntries(essentials) } as object],
  };
  const [resolved] = checkDocument(alone).document?.rules.map(resolveRule) ?? [];
  return resolved && `On ${describeMatch(resolved.match)}, ${describeRule(resolved)}`;
}

export function RuleCard({ index, onRemove }: { index: number; onRemove: () => void }): ReactNode {
  const at = (...steps: Path): Path => ['rules', index, ...steps];
  const rule = valueAt(useForm().data, at());
  const name = asText(valueAt(rule, ['name'])) || 'Unnamed rule';
  const sentence = useMemo(() => sentenceOf(rule), [rule]);
  const inUse = foldedFields.filter((field) => valueAt(rule, field) !== undefined).length;
  const more = useFold(
    inUse ? `More settings (${inUse} set)` : 'More settings',
    foldedFields.map((field) => at(...field)),
  );

  return (
    <Stack gap="sm" className={classes.rule} role="group" aria-label={`Rule ${name}`}>
      <Group wrap="nowrap" align="flex-start" gap="xs">
        <Box flex={1} miw={0}>
          <Title order={3}>{name}</Title>
          <Text c="dimmed">{sentence ?? 'Not complete yet'}</Text>
        </Box>
        {valueAt(rule, ['mode']) === 'shadow' && <Badge color="gray">Shadow</Badge>}
        <IconButton label="Remove this rule" icon={IconTrash} onClick={onRemove} />
      </Group>
      <UnknownFields rule={index} />
      <Row>
        <TextField path={at('name')} label="Rule name" />
        <CommaField path={at('match', 'methods')} label="Methods" placeholder="Any" />
        <TextField path={at('match', 'path')} label="Path" placeholder="Any, or /users/{id}/*" />
      </Row>
      <Row>
        <ByField path={at('by')} />
        <LimitFields path={at('limit')} label="Limit" />
      </Row>
      <Overrides rule={at()} />
      <Group gap={4} ml={-6}>
        {more.toggle}
        <AddWindow path={at('limit')} />
        <AddOverride rule={at()} />
      </Group>
      {more.open && (
        <Row>
          <SelectField path={at('algorithm')} label="Algorithm" choices={algorithms} />
          <SelectField path={at('mode')} label="Mode" choices={modes} />
          <SelectField path={at('onStoreFailure')} label="While Redis is away" choices={fallbacks} />
          <ListField path={at('match', 'except')} label="Except" placeholder="No path" />
          <PairsField path={at('match', 'headers')} label="Only with headers" placeholder="Name: value" />
          <PairsField
            path={at('match', 'attributes')}
            label="Only with attributes"
            placeholder="name: value"
          />
          <TextField path={at('cost')} label="Cost of a request" placeholder="1" numeric />
          <TextField path={at('unit')} label="Unit" placeholder="requests" />
          <TextField path={at('costHeader')} label="Cost header" placeholder="None" />
          <TextField
            path={at('maxWait')}
            label="Longest wait"
            placeholder="5s"
            description="For a leaky bucket"
          />
          <CommaField path={at('upstream')} label="Own upstream" placeholder="The service’s" />
        </Row>
      )}
    </Stack>
  );
}
