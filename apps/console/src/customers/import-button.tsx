import { Alert, Button, FileInput, List, Modal, Stack, Text } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { IconUpload } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import {
  MAX_CSV_BYTES,
  readCallersCsv,
  saveCallers,
  type PutCallersResult,
  type CallersCsv,
} from '@weir/contracts';
import { useState, type ReactNode } from 'react';
import { call } from '../api/client';
import { useSession } from '../shell/session';
import { ActionButton } from '../ui/action-button';
import { Mono } from '../ui/cells';
import { Form } from '../ui/form';
import { counted } from '../ui/wording';

export function ImportButton(): ReactNode {
  const { whyNot } = useSession();
  const [opened, setOpened] = useState(false);
  const close = (): void => setOpened(false);
  return (
    <>
      <ActionButton
        variant="default"
        whyNot={whyNot('editRecords')}
        leftSection={<IconUpload size={16} />}
        onClick={() => setOpened(true)}
      >
        Import CSV
      </ActionButton>
      <Modal opened={opened} onClose={close} title="Import records" size="lg" closeOnClickOutside={false}>
        <Import onClose={close} />
      </Modal>
    </>
  );
}

/** One byte past the limit is enough for the reader to refuse a file. */
async function readFile(file: File): Promise<CallersCsv> {
  return readCallersCsv(new Uint8Array(await file.slice(0, MAX_CSV_BYTES + 1).arrayBuffer()));
}

function describeCounts(counts: PutCallersResult): string {
  return Object.entries(counts)
    .map(([outcome, count]) => `${count.toLocaleString('en')} ${outcome}`)
    .join(', ');
}

function Import({ onClose }: { onClose: () => void }): ReactNode {
  const { tenant } = useSession();
  const {
    mutate: read,
    data: csv,
    error,
    isPending,
    variables: file,
  } = useMutation({ mutationFn: readFile });
  return (
    <Stack>
      <Text>
        The header row names the columns <Mono>caller</Mono>, <Mono>plan</Mono>, <Mono>account</Mono> and{' '}
        <Mono>until</Mono>. An empty cell clears its field; a column that is left out changes nothing.
      </Text>
      <FileInput
        label="File"
        placeholder="Choose a CSV file"
        accept=".csv,.tsv,.txt"
        loading={isPending}
        error={error?.message}
        value={file ?? null}
        onChange={(chosen) => chosen && read(chosen)}
        // Choosing the same file again, once it is mended, must count as a change.
        fileInputProps={{ onClick: ({ currentTarget }) => (currentTarget.value = '') }}
        data-autofocus
      />
      {csv && csv.problems.length > 0 && (
        <Alert color="red" title="Nothing is imported until the file is mended">
          <List size="sm">
            {csv.problems.map(({ row, message }, index) => (
              <List.Item key={index}>
                {row !== undefined && `Row ${row}: `}
                {message}
              </List.Item>
            ))}
          </List>
        </Alert>
      )}
      {csv?.problems.length === 0 ? (
        <Form
          submitLabel={`Import ${counted(csv.items.length, 'record')}`}
          send={() => saveCallers(call, tenant, csv.items)}
          onCancel={onClose}
          onDone={({ counts }) => {
            notifications.show({ title: 'Imported', message: describeCounts(counts) });
            onClose();
          }}
        >
          {csv.ignoredColumns.length > 0 && (
            <Text c="dimmed">Columns left out: {csv.ignoredColumns.join(', ')}.</Text>
          )}
        </Form>
      ) : (
        <Button variant="default" ml="auto" onClick={onClose}>
          Cancel
        </Button>
      )}
    </Stack>
  );
}
