import { Button, Center, Table, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';
import type { PagedQuery } from '../api/queries';
import { Held } from './held';
import { Loaded } from './states';
import classes from './ui.module.css';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** A column of buttons: at the right edge, and named for screen readers only. */
  actions?: boolean;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rowKey: (row: Row) => string | number;
  empty: ReactNode;
}

export function DataTable<Row>({ rows, ...table }: TableProps<Row> & { rows: Row[] }): ReactNode {
  return <Held value={rows}>{(held) => <Rows {...table} rows={held} />}</Held>;
}

function Rows<Row>({ label, columns, rowKey, empty, rows }: TableProps<Row> & { rows: Row[] }): ReactNode {
  if (rows.length === 0) return empty;
  return (
    <div className={classes.scroller} tabIndex={0} role="group" aria-label={label}>
      <Table className={classes.table} horizontalSpacing="md" verticalSpacing={10}>
        <Table.Thead>
          <Table.Tr>
            {columns.map((column) => (
              <Table.Th key={column.title}>
                {column.actions ? <VisuallyHidden>{column.title}</VisuallyHidden> : column.title}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row) => (
            <Table.Tr key={rowKey(row)}>
              {columns.map((column) => (
                <Table.Td key={column.title} data-title={column.title} data-actions={column.actions}>
                  <div>{column.cell(row)}</div>
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}

export function PagedTable<Row>({
  query,
  ...table
}: TableProps<Row> & { query: PagedQuery<Row> }): ReactNode {
  return (
    <Loaded query={query}>
      {(rows) => (
        <>
          <DataTable {...table} rows={rows} />
          <ShowMore query={query} />
        </>
      )}
    </Loaded>
  );
}

export function ShowMore({ query }: { query: PagedQuery<unknown> }): ReactNode {
  if (!query.hasNextPage) return null;
  return (
    <Center p="xs">
      <Button variant="subtle" loading={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
        {query.isFetchNextPageError ? 'That didn’t load. Try again' : 'Show more'}
      </Button>
    </Center>
  );
}
