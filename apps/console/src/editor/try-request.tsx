import { Badge, Group, NativeSelect, Stack, Text, Textarea, TextInput } from '@mantine/core';
import { explainRequest, type Explanation, type ServicePolicy } from '@weir/policy';
import { useMemo, useState, type ChangeEvent, type ReactNode } from 'react';
import { Panel } from '../ui/panel';
import { counted } from '../ui/wording';
import classes from './editor.module.css';
import { pairsOf, plainInput } from './form/fields';

const methods = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'];
const maxListed = 20;

type Typed = Partial<
  Record<'method' | 'url' | 'headers' | 'ip' | 'plan' | 'location' | 'attributes', string>
>;

/** A request that the first rule takes, so that the box starts with an answer. */
function exampleFor(policy: ServicePolicy | undefined): { method: string; url: string } {
  const { methods: [method = 'GET'] = [], path = policy?.pathPrefix ?? '/' } = policy?.rules[0]?.match ?? {};
  return { method, url: path.replace(/\/(\{[^/]*\}|:[^/]*)/g, '/42').replace(/\*$/, '') };
}

export function TryRequest({ policy }: { policy: ServicePolicy | undefined }): ReactNode {
  const [typed, setTyped] = useState<Typed>({});
  const { method, url } = { ...exampleFor(policy), ...typed };
  const explanation = useMemo(
    () =>
      policy &&
      explainRequest(policy, {
        method,
        url,
        ip: typed.ip || undefined,
        plan: typed.plan || undefined,
        location: typed.location || undefined,
        headers: pairsOf(typed.headers ?? ''),
        attributes: Object.fromEntries(pairsOf(typed.attributes ?? '')),
      }),
    [policy, method, url, typed],
  );
  const bind = (field: keyof Typed): object => ({
    ...plainInput,
    value: { ...typed, method, url }[field] ?? '',
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) =>
      setTyped({ ...typed, method, url, [field]: target.value }),
  });

  return (
    <Panel title="Try a request">
      <Stack gap="sm">
        <Group gap="xs" wrap="nowrap">
          <NativeSelect
            aria-label="Request method"
            w={104}
            data={[...new Set([...methods, method])]}
            {...bind('method')}
          />
          <TextInput aria-label="Request URL" flex={1} {...bind('url')} />
        </Group>
        <details className={classes.details}>
          <summary>Who sends it</summary>
          <Stack gap="xs">
            <Textarea label="Request headers" placeholder="x-api-key: …" rows={2} {...bind('headers')} />
            <TextInput label="Client address" placeholder="127.0.0.1" {...bind('ip')} />
            <Group gap="xs" grow>
              <TextInput label="On plan" {...bind('plan')} />
              <TextInput label="In location" {...bind('location')} />
            </Group>
            <Textarea label="Stated attributes" placeholder="name: value" rows={1} {...bind('attributes')} />
          </Stack>
        </details>
        {explanation ? (
          <Outcome {...explanation} />
        ) : (
          <Text c="dimmed">This works once the draft is valid.</Text>
        )}
      </Stack>
    </Panel>
  );
}

function Outcome({ rules, exempt, notRouted, notes }: Explanation): ReactNode {
  const matching = rules.filter(({ matches }) => matches);
  const others = rules.filter(({ matches }) => !matches);
  return (
    <>
      {exempt && <Text>This address is exempt, so no rule counts it.</Text>}
      {matching.length === 0 && <Text>No rule matches, so nothing counts this request.</Text>}
      {matching.slice(0, maxListed).map(({ name, mode, counts }) => (
        <div key={name}>
          <Group gap="xs" justify="space-between">
            <Text fw={600} miw={0}>
              {name}
            </Text>
            <Badge color={mode === 'shadow' ? 'gray' : undefined}>
              {mode === 'shadow' ? 'Matches, in shadow' : 'Matches'}
            </Badge>
          </Group>
          {counts.map(({ caller, shownAs, limit, override, fallback }) => (
            <Text key={caller}>
              {limit} for {shownAs}
              {override !== undefined && `, by override ${override}`}
              {fallback && ' (the request names no caller, so its address stands in)'}
            </Text>
          ))}
        </div>
      ))}
      {matching.length > maxListed && <Text c="dimmed">and {matching.length - maxListed} more</Text>}
      {others.length > 0 && (
        <details className={classes.details}>
          <summary>{counted(others.length, 'rule')} left out</summary>
          {others.slice(0, maxListed).map(({ name, reason }) => (
            <Text key={name} c="dimmed">
              {name}: {reason}
            </Text>
          ))}
          {others.length > maxListed && <Text c="dimmed">and {others.length - maxListed} more</Text>}
        </details>
      )}
      {[...(notRouted ? [`The proxy wouldn’t bring it here: ${notRouted}.`] : []), ...notes].map((note) => (
        <Text key={note} c="dimmed" fz="xs">
          {note}
        </Text>
      ))}
    </>
  );
}
