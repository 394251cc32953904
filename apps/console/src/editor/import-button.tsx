import { FileInput, Text } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { IconFileImport } from '@tabler/icons-react';
import {
  DEFAULT_IMPORT_LIMIT,
  formatProblem,
  importOpenApi,
  MAX_OPENAPI_BYTES,
  type QuotaDocument,
} from '@weir/policy';
import { useState, type ReactNode } from 'react';
import { ApiError } from '../api/client';
import { DialogButton } from '../ui/dialog-button';
import { Field } from '../ui/form';
import { counted } from '../ui/wording';
import { entriesAt, valueAt, type Data } from './draft/data';
import { firstRule } from './draft/draft';

/** Adds the rules that the draft lacks. Only a new service takes settings too, and only those it hasn't got. */
function withImport(data: Data, imported: QuotaDocument, isNew: boolean): { data: Data; added: number } {
  const kept = entriesAt(data, ['rules']).filter(
    (rule) => !isNew || JSON.stringify(rule) !== JSON.stringify(firstRule),
  );
  const names = new Set(kept.map((rule) => valueAt(rule, ['name'])));
  const added = imported.rules.filter(({ name }) => !names.has(name));
  return { data: { ...(isNew && imported), ...data, rules: [...kept, ...added] }, added: added.length };
}

interface ImportButtonProps {
  data: Data;
  isNew: boolean;
  onImport: (data: Data) => void;
}

export function ImportButton({ data, isNew, onImport }: ImportButtonProps): ReactNode {
  const [file, setFile] = useState<File | null>(null);

  async function read(limit: string): Promise<void> {
    if (!file) throw new Error('Choose a file first.');
    const bytes = new Uint8Array(await file.slice(0, MAX_OPENAPI_BYTES + 1).arrayBuffer());
    const { document, problems, warnings } = await importOpenApi(bytes, { limit });
    if (!document) {
      const message = problems
        .slice(0, 3)
        .map((problem) => formatProblem(problem, file.name))
        .join(' ');
      throw new ApiError(message, 400, undefined, problems);
    }
    const result = withImport(data, document, isNew);
    onImport(result.data);
    notifications.show({
      title: `Added ${counted(result.added, 'rule')}`,
      message: warnings
        .slice(0, 3)
        .map(({ message }) => message)
        .join(' '),
    });
  }

  return (
    <DialogButton
      label="From OpenAPI…"
      button={{ variant: 'default', size: 'xs', leftSection: <IconFileImport size={14} /> }}
      title="Add rules from an OpenAPI file"
      submitLabel="Add rules"
      send={(entered) => read(entered('limit'))}
    >
      <Text c="dimmed">
        Each method of the API gets a rule. The file is read in your browser, and not uploaded.
      </Text>
      <FileInput
        label="OpenAPI file"
        placeholder="Choose a YAML or JSON file"
        value={file}
        onChange={setFile}
      />
      <Field name="limit" label="Each rule allows" defaultValue={DEFAULT_IMPORT_LIMIT} />
    </DialogButton>
  );
}
