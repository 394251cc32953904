import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import {
  ClashFinder,
  formatProblem,
  MAX_DOCUMENT_BYTES,
  parseQuotaFile,
  readComments,
  resolveDocument,
  type Problem,
  type QuotaDocument,
  type ServicePolicy,
  type YamlComment,
} from '@weir/policy';
import { messageOf, UserError } from './errors';

export interface FileProblem extends Problem {
  file: string;
  /** `file:line: path: message`. */
  text: string;
}

export interface ServiceFile {
  file: string;
  document: QuotaDocument;
  policy: ServicePolicy;
  /** As typed, so they may hold keys. Undefined for a format without YAML comments. */
  comments: () => YamlComment[] | undefined;
}

export interface QuotaFiles {
  /** At least one, or none if there is any problem. */
  services: ServiceFile[];
  problems: FileProblem[];
  warnings: FileProblem[];
}

const quotaFileName = /^[^.].*\.(ya?ml|json|rules)$/i;

const causes: Record<string, string> = {
  ENOENT: 'There is no such file or folder.',
  ENOTDIR: 'There is no such file or folder.',
  EACCES: 'This user may not read it.',
  EISDIR: 'Is a folder, where a file is expected.',
};

/** The file itself, or a folder's quota files. Hidden entries, such as a ConfigMap's `..data`, are left out. */
export async function listQuotaFiles(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const names = await readdir(path);
  return names
    .filter((name) => quotaFileName.test(name))
    .sort()
    .map((name) => join(path, name));
}

/** Reads one byte past `maxBytes` at most: enough for a parser to refuse a file, or a pipe, of any size. */
export async function readBounded(file: string, maxBytes: number): Promise<Uint8Array> {
  try {
    return await readUpTo(file, maxBytes);
  } catch (error) {
    throw new UserError(`${file}: ${causeOf(error)}`);
  }
}

/** Reads a file or a folder. Whatever goes wrong is among the problems: it never rejects. */
export async function readQuotaFiles(path: string): Promise<QuotaFiles> {
  const result: QuotaFiles = { services: [], problems: [], warnings: [] };
  const addProblem = (file: string, message: string): void => {
    result.problems.push(inFile(file, { path: '', message }));
  };
  const files = await listQuotaFiles(path).catch((error: unknown) => addProblem(path, causeOf(error)));
  if (files?.length === 0) addProblem(path, 'This folder has no .yaml, .yml, .json or .rules file. Add one.');

  const clashes = new ClashFinder();
  for (const file of files ?? []) {
    const content = await readUpTo(file, MAX_DOCUMENT_BYTES).catch((error: unknown) =>
      addProblem(file, causeOf(error)),
    );
    if (!content) continue;
    const { documents, lines, problems, warnings } = parseQuotaFile(content, file);
    for (const problem of problems) result.problems.push(inFile(file, problem));
    for (const warning of warnings) result.warnings.push(inFile(file, warning));
    // Only `weir apply` needs them, and they take a second pass over the file.
    let inThisFile: YamlComment[][] | undefined;
    for (const [index, document] of documents.entries()) {
      const policy = resolveDocument(document);
      const line = lines[index];
      const clash = clashes.add(policy, `${file}:${line}`);
      if (clash) result.problems.push(inFile(file, { path: 'service', message: clash, line }));
      const comments = (): YamlComment[] | undefined => {
        inThisFile ??= readComments(content, file);
        return inThisFile && (inThisFile[index] ?? []);
      };
      result.services.push({ file, document, policy, comments });
    }
  }
  return result.problems.length > 0 ? { ...result, services: [] } : result;
}

/** For commands that cannot go on without the documents: fails with every problem, one a line. */
export async function requireQuotaFiles(path: string, exitCode = 1): Promise<ServiceFile[]> {
  const { services, problems } = await readQuotaFiles(path);
  if (problems.length > 0) throw new UserError(problems.map(({ text }) => text).join('\n'), exitCode);
  return services;
}

function readUpTo(file: string, maxBytes: number): Promise<Uint8Array> {
  return buffer(createReadStream(file, { end: maxBytes }));
}

function inFile(file: string, problem: Problem): FileProblem {
  return { file, ...problem, text: formatProblem(problem, file) };
}

function causeOf(error: unknown): string {
  return causes[(error as NodeJS.ErrnoException).code ?? ''] ?? `Cannot be read: ${messageOf(error)}`;
}
