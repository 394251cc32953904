import type { AuditEntry } from '@weir/contracts';
import { stringify } from 'csv-stringify';
import { pipeline, type Readable } from 'node:stream';

const columns = [
  'at',
  'actor.name',
  'actor.kind',
  'action',
  'tenant',
  'service',
  'version',
  'subject',
  'comment',
  'before',
  'after',
  'actor.email',
  'actor.id',
  'token',
];

/** The byte-order mark tells Excel that it is UTF-8. Quotes keep a cell whole where `;` is the separator. */
export function auditCsv(entries: AsyncIterable<AuditEntry>): Readable {
  const csv = stringify({
    columns,
    header: true,
    bom: true,
    escape_formulas: true,
    quoted_string: true,
    record_delimiter: 'windows',
  });
  // A failure destroys `csv`, which cuts the download short.
  pipeline(entries, csv, () => undefined);
  return csv;
}
