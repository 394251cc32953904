import { checkDocument, parseQuotaFile, type CheckedDocument } from '@weir/policy';

/** A document as a request holds it: as data, or as the text of a file. */
export interface SentConfig {
  config: string | object;
  /** The service in the URL. The short form takes its service's name from a file name, and this stands in for one. */
  service: string;
}

/** No YAML document begins as the short form does, with `[METHOD] /PATH;`. */
function isShortForm(text: string): boolean {
  const firstLine = text.split(/[\r\n]/).find((line) => !/^\s*(#|$)/.test(line)) ?? '';
  return /^[a-z,|\s]*\/[^;]*;/i.test(firstLine.trim());
}

export function checkConfig({ config, service }: SentConfig): CheckedDocument {
  if (typeof config !== 'string') return checkDocument(config);
  const { documents, problems, warnings } = parseQuotaFile(
    config,
    isShortForm(config) ? `${service}.rules` : '',
  );
  if (documents.length <= 1) return { document: documents[0], problems, warnings };
  const message = `Holds ${documents.length} documents. Send each to its own service.`;
  return { problems: [{ path: '', message }], warnings: [] };
}
