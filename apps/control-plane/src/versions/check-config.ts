import {
  carryComments,
  checkDocument,
  concealComments,
  parseQuotaFile,
  readComments,
  type CheckedDocument,
  type YamlComment,
} from '@weir/policy';
import type { VersionContent } from './version-store';

/** A document as a request holds it: as data, or as the text of a file. */
export interface SentConfig {
  config: string | object;
  /** The service in the URL. The short form takes its service's name from a file name, and this stands in for one. */
  service: string;
  yamlComments?: YamlComment[];
  /** The version that it was written on. */
  base?: VersionContent;
}

export interface CheckedConfig extends CheckedDocument {
  /** With keys as fingerprints. */
  comments: YamlComment[];
}

/** No YAML document begins as the short form does, with `[METHOD] /PATH;`. */
function isShortForm(text: string): boolean {
  const firstLine = text.split(/[\r\n]/).find((line) => !/^\s*(#|$)/.test(line)) ?? '';
  return /^[a-z,|\s]*\/[^;]*;/i.test(firstLine.trim());
}

export function checkConfig(sent: SentConfig): CheckedConfig {
  const { config, yamlComments, base } = sent;
  const checked = checkSent(sent);
  const { document } = checked;
  if (!document) return { ...checked, comments: [] };
  const written = typeof config === 'string' && !isShortForm(config) ? readComments(config) : undefined;
  // JSON can't hold comments, so a change that is sent as JSON doesn't mean to remove them.
  const comments = yamlComments ?? written?.flat() ?? (base ? carryComments(base, document) : []);
  return { ...checked, comments: concealComments(comments, document, base?.document) };
}

function checkSent({ config, service }: SentConfig): CheckedDocument {
  if (typeof config !== 'string') return checkDocument(config);
  const { documents, problems, warnings } = parseQuotaFile(
    config,
    isShortForm(config) ? `${service}.rules` : '',
  );
  if (documents.length <= 1) return { document: documents[0], problems, warnings };
  const message = `Holds ${documents.length} documents. Send each to its own service.`;
  return { problems: [{ path: '', message }], warnings: [] };
}
