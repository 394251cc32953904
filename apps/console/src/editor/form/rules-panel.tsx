import { Button, Group, Pagination, TextInput } from '@mantine/core';
import { IconListDetails, IconPlus, IconSearch } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { Panel } from '../../ui/panel';
import { Empty, NoMatches } from '../../ui/states';
import { counted } from '../../ui/wording';
import { asText, entriesAt, valueAt } from '../draft/data';
import { firstRule } from '../draft/draft';
import { useForm, type FocusTarget } from './context';
import { RuleCard } from './rule-card';

const pageSize = 10;

function indexesMatching(rules: unknown[], search: string): number[] {
  const words = search.toLowerCase().split(/\s+/);
  return [...rules.keys()].filter((index) => {
    const about = asText([valueAt(rules, [index, 'name']), valueAt(rules, [index, 'match'])]).toLowerCase();
    return words.every((word) => about.includes(word));
  });
}

function unusedName(rules: unknown[]): string {
  const names = new Set(rules.map((rule) => valueAt(rule, ['name'])));
  let number = rules.length + 1;
  while (names.has(`rule-${number}`)) number++;
  return `rule-${number}`;
}

export function RulesPanel({ importer }: { importer: ReactNode }): ReactNode {
  const { data, set, goTo, focusTarget } = useForm();
  const rules = entriesAt(data, ['rules']);
  // What a search found stays while it is edited, even once it no longer fits.
  const [search, setSearch] = useState<{ text: string; found: number[]; among: number }>();
  const [wantedPage, setPage] = useState(1);
  const [handled, setHandled] = useState<FocusTarget>();

  const find = (text: string): void =>
    setSearch(text ? { text, found: indexesMatching(rules, text), among: rules.length } : undefined);
  if (search && search.among !== rules.length) find(search.text);
  if (focusTarget !== handled) {
    setHandled(focusTarget);
    const index = /^rules\[(\d+)/.exec(focusTarget?.path ?? '')?.[1];
    if (index !== undefined) {
      setSearch(undefined);
      setPage(Math.floor(Number(index) / pageSize) + 1);
    }
  }

  const listed = search?.found ?? [...rules.keys()];
  const pages = Math.ceil(listed.length / pageSize);
  const page = Math.min(wantedPage, pages);

  function add(): void {
    set(['rules', rules.length], { ...firstRule, name: unusedName(rules) });
    goTo(['rules', rules.length, 'name']);
  }

  const actions = (
    <Group gap="xs">
      {(search ?? rules.length > pageSize) && (
        <TextInput
          type="search"
          size="xs"
          aria-label="Find a rule"
          placeholder={`Find among ${counted(rules.length, 'rule')}`}
          leftSection={<IconSearch size={14} />}
          value={search?.text ?? ''}
          onChange={({ target }) => {
            find(target.value);
            setPage(1);
          }}
        />
      )}
      {importer}
      <Button variant="default" size="xs" leftSection={<IconPlus size={14} />} onClick={add}>
        Add a rule
      </Button>
    </Group>
  );

  return (
    <Panel flush title="Rules" actions={actions}>
      {rules.length === 0 && (
        <Empty
          icon={IconListDetails}
          title="No rules yet"
          description="Without a rule, every request passes."
        />
      )}
      {rules.length > 0 && listed.length === 0 && <NoMatches />}
      {listed.slice((page - 1) * pageSize, page * pageSize).map((index) => (
        <RuleCard key={index} index={index} onRemove={() => set(['rules'], rules.toSpliced(index, 1))} />
      ))}
      {pages > 1 && (
        <Group component="nav" aria-label="Pages of rules" justify="center" p="sm">
          <Pagination
            size="sm"
            total={pages}
            value={page}
            onChange={setPage}
            getControlProps={(control) => ({ 'aria-label': `${control} page` })}
          />
        </Group>
      )}
    </Panel>
  );
}
