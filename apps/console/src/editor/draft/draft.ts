import {
  carryComments,
  checkDocument,
  isRecord,
  parseDraft,
  readComments,
  resolveDocument,
  type CheckedDocument,
  type QuotaDocument,
  type ServicePolicy,
  type YamlComment,
} from '@weir/policy';
import type { Data } from './data';

/** A stored version's document and comments. */
export interface Base {
  version: number;
  document: QuotaDocument;
  comments: YamlComment[];
}

export interface FormContent {
  data: Data;
  comments: YamlComment[];
}

/** What was last edited: the form's data, or the YAML as typed. */
export type Content = FormContent | { text: string };

export interface Draft {
  /** What was live when the work began. */
  base: Base | null;
  /** The version that it revises, unless it began from the live one. */
  from?: number;
  content: Content;
}

export interface CheckedDraft extends CheckedDocument {
  /** Absent where the YAML can't be read as one mapping. */
  data?: Data;
  /** As typed, so they may hold keys. */
  comments: YamlComment[];
  policy?: ServicePolicy;
}

const results = new WeakMap<Content, CheckedDraft>();

/** Checks a content once, however many parts of the editor ask. */
export function checkDraft(content: Content): CheckedDraft {
  const known = results.get(content);
  if (known) return known;
  const { data, ...checked } =
    'text' in content ? parseDraft(content.text) : { ...checkDocument(content.data), data: content.data };
  const result = {
    ...checked,
    data: isRecord(data) ? data : undefined,
    comments: 'text' in content ? (readComments(content.text)?.[0] ?? []) : content.comments,
    policy: checked.document && resolveDocument(checked.document),
  };
  results.set(content, result);
  return result;
}

export function formContentOf(content: Content): FormContent | undefined {
  if ('data' in content) return content;
  const { data, comments } = checkDraft(content);
  return data && { data, comments };
}

export function withData({ data: document, comments }: FormContent, data: Data): FormContent {
  return { data, comments: carryComments({ document, comments }, data) };
}

export const firstRule = { name: 'any-request', by: 'ip', limit: '60/min' };
