import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { FieldPath, Problem } from '../document/problem';

export interface Position {
  line: number;
  column: number;
}

/** One document's data, with the way back to where each part of it was written. */
export interface SourceDocument {
  value: unknown;
  /** Where the path leads, or as far along it as the file goes. */
  locate(path: FieldPath): Position;
}

export interface Source {
  documents: SourceDocument[];
  problems: Problem[];
  /** The documents were the entries of one list. */
  isList?: boolean;
}

export function exceeds(content: string | Uint8Array, maxBytes: number): boolean {
  if (content.length > maxBytes) return true;
  return typeof content === 'string' && new TextEncoder().encode(content).length > maxBytes;
}

/** The text of a file, with every line ending in \n. */
export function textOf(content: string | Uint8Array): string {
  const text = typeof content === 'string' ? content : legacyHookDecode(content);
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}
