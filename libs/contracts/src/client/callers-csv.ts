// Caller records from a spreadsheet, for `weir callers import` and the console.
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { CsvError, parse, type Options } from 'csv-parse/sync';
import {
  callerRecordInputSchema,
  conflictingRows,
  MAX_CALLERS_PER_TENANT,
  type CallerRecordInput,
} from '../rest/customers';

export const MAX_CSV_BYTES = 200 * 1024 * 1024;

interface CsvProblem {
  /** The row, as a spreadsheet numbers it. Absent for the file as a whole. */
  row?: number;
  message: string;
}

export interface CallersCsv {
  /** None if there is any problem. A field is null for an empty cell, and absent without a column. */
  items: CallerRecordInput[];
  problems: CsvProblem[];
  ignoredColumns: string[];
}

const ROWS_TO_FIND_HEADER = 20;
const MAX_PROBLEMS = 100;
const delimiters = [',', ';', '\t', '|'];
const recordFields = ['plan', 'account', 'until'] as const;
/** The columns that can name the caller, with what their cells leave unsaid. The first one there is used. */
const callerColumns = new Map([
  ['caller', ''],
  ['user', 'user:'],
  ['apikey', 'apiKey:'],
  ['account', 'account:'],
]);
/** How a spreadsheet saves a long number, having lost its last digits. */
const roundedNumber = /^\d(?:[.,]\d+)?E\+\d+$/i;
const failedFormula = /^#(?:N\/A|REF!|VALUE!|NAME\?|DIV\/0!|NUM!|NULL!)$/;

const dialect: Options = {
  relax_column_count: true,
  relax_quotes: true,
  trim: true,
  record_delimiter: ['\r\n', '\n', '\r'],
};

interface Header {
  delimiter: string;
  /** Its index among the file's rows. */
  at: number;
  cells: string[];
  /** As `columnName` gives them. */
  names: string[];
  callerColumn: string;
}

function columnName(cell: string): string {
  return cell
    .toLowerCase()
    .replace(/[\s_-]/g, '')
    .replace(/id$/, '');
}

/** The first row that names a caller's column and another of ours also shows what separates the cells. */
function findHeader(text: string): Header | undefined {
  const headers = delimiters.flatMap((delimiter) => {
    const options = { ...dialect, delimiter, skip_records_with_error: true, to: ROWS_TO_FIND_HEADER };
    return parse(text, options).flatMap((cells, at) => {
      const names = cells.map(columnName);
      const callerColumn = [...callerColumns.keys()].find((name) => names.includes(name));
      const saysMore = recordFields.some((field) => field !== callerColumn && names.includes(field));
      return callerColumn && saysMore ? [{ delimiter, at, cells, names, callerColumn }] : [];
    });
  });
  return headers.sort((one, other) => one.at - other.at)[0];
}

function columnsRead({ callerColumn }: Header): string[] {
  return [...new Set([callerColumn, ...recordFields])];
}

function headerFault({ names, callerColumn }: Header): string | undefined {
  const twice = [callerColumn, ...recordFields].find(
    (name) => names.indexOf(name) !== names.lastIndexOf(name),
  );
  if (twice) return `Two columns are headed "${twice}". Rename one.`;
  if (callerColumn === 'user' && names.includes('apikey')) {
    return 'Both "user" and "apiKey" could name the caller. Rename the one that does not.';
  }
  return undefined;
}

/** The row's record, or what is wrong with it. Never quotes the caller, which may be a key. */
function readRow(cells: readonly string[], header: Header): CallerRecordInput | string {
  const { names, callerColumn } = header;
  if (cells.slice(names.length).some(Boolean)) {
    return `Has more cells than the header. Put quotes around a value that holds a "${header.delimiter}".`;
  }
  const cell = (name: string): string => cells[names.indexOf(name)]?.trim() ?? '';
  for (const name of columnsRead(header)) {
    if (/[\r\n]/.test(cell(name))) return `${name}: runs over several lines. Is a closing quote missing?`;
    if (failedFormula.test(cell(name))) return `${name}: holds a formula's error in place of a value`;
    if (roundedNumber.test(cell(name))) {
      return `${name}: the spreadsheet has rounded a long number. Format the column as text, and fill it again.`;
    }
  }
  if (cell(callerColumn) === '') return `${callerColumn}: must not be empty`;

  const record: Record<string, string | null> = {
    caller: callerColumns.get(callerColumn) + cell(callerColumn),
  };
  for (const field of recordFields) {
    if (field !== callerColumn && names.includes(field)) record[field] = cell(field) || null;
  }
  const { data, error } = callerRecordInputSchema.safeParse(record);
  return data ?? error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; ');
}

function readRows(rows: readonly string[][], header: Header): Pick<CallersCsv, 'items' | 'problems'> {
  const items: CallerRecordInput[] = [];
  const rowNumbers: number[] = [];
  const problems: CsvProblem[] = [];
  for (let at = header.at + 1; at < rows.length && problems.length < MAX_PROBLEMS; at++) {
    const cells = rows[at]!;
    const repeatsHeader = cells.every((cell, column) => cell === header.cells[column]);
    if (repeatsHeader || cells.every((cell) => cell.trim() === '')) continue;
    const read = readRow(cells, header);
    if (typeof read === 'string') problems.push({ row: at + 1, message: read });
    else rowNumbers[items.push(read) - 1] = at + 1;
  }
  for (const { row, earlier } of conflictingRows(items).slice(0, MAX_PROBLEMS)) {
    const message = `Row ${rowNumbers[earlier]} has the same caller, with another plan, account or end.`;
    problems.push({ row: rowNumbers[row], message });
  }
  if (problems.length > 0) return { items: [], problems };
  return { items: [...new Map(items.map((item) => [item.caller, item])).values()], problems };
}

function refusal(message: string, row?: number): CallersCsv {
  return { items: [], problems: [{ row, message }], ignoredColumns: [] };
}

export function readCallersCsv(bytes: Uint8Array): CallersCsv {
  if (bytes.length > MAX_CSV_BYTES) return refusal('Is over 200 MB. Split it.');
  const text = legacyHookDecode(bytes);
  // A guessed encoding would put a plan on a caller who doesn't exist.
  if (/[\0\uFFFD]/.test(text)) return refusal('Is not UTF-8 text. Save it as "CSV UTF-8".');

  const header = findHeader(text);
  if (!header) {
    return refusal(
      'Has no header row. It needs the column caller, user or apiKey, and plan, account or until.',
    );
  }
  const fault = headerFault(header);
  if (fault) return refusal(fault, header.at + 1);

  let rows: string[][];
  try {
    const to = header.at + MAX_CALLERS_PER_TENANT + 2;
    rows = parse(text, { ...dialect, delimiter: header.delimiter, to });
    if (rows.length === to) return refusal('Has more than a million rows, which is all that a tenant holds.');
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const message = 'Has a quote out of place. Put the whole value in quotes, and double those inside it.';
    return refusal(message, Number(error.records) + 1);
  }
  const read = columnsRead(header);
  const ignoredColumns = header.cells.filter((cell) => cell && !read.includes(columnName(cell)));
  return { ...readRows(rows, header), ignoredColumns };
}
