// Nothing marks a key in free text. So a word counts as one if a document has its fingerprint, if what stands before
// it says so, or if it looks like one.
import { mayBeSecret } from '../matching/may-be-secret';
import { fingerprint } from '../matching/secrets';
import { placeComments, type YamlComment } from './comment';

const FINGERPRINT = /sha256:[0-9a-f]{64}/g;
const WORD = /[^\s"'`“”‘’,;()[\]{}<>]+/g;
/** A word's parts, such as the segments of a URL. Base64's `+` and padding stay with their part. */
const PART = /sha256:[0-9a-f]+|[\p{L}\p{M}\p{N}_+~-]+(?:=+$)?/gu;
const MIN_KEY_LENGTH = 8;
/** A date or time, a ticket such as OPS-1234, or an amount such as 15minutes. */
const ORDINARY = /^(\d{4}-\d\d(-\d\d(T\d\d)?)?|[A-Z]{2,10}-\d{1,7}|\d{1,7}-?[a-z]{1,10}|[\d_-]{1,11})$/;
const KEY_PREFIX = /^[spr]k[_-].{4}|[_-](live|test|secret)_./i;
const LABEL = /(?:(?:key|token|secret|password|cookie|authorization)["']?\s*[:=]|\bbearer\s)\s*["']?$/i;
/** Bounds the text that is searched for a label. */
const MAX_LABEL_LENGTH = 30;

function looksLikeKey(part: string): boolean {
  if (KEY_PREFIX.test(part)) return true;
  if (part.length < MIN_KEY_LENGTH || ORDINARY.test(part) || /[^ -~]/.test(part)) return false;
  if (/\d/.test(part)) return true;
  return part.split(/[_-]/).some((word) => {
    if (!/^([A-Z]?[a-z]*|[A-Z]*)$/.test(word)) return mayBeSecret(word);
    // Long words are common in prose, and differ from random letters by their vowels.
    return word.length >= 12 && word.replace(/[^aeiouy]/gi, '').length < word.length / 5;
  });
}

/** Gives a function that replaces the keys in a comment by fingerprints. The documents must be concealed already. */
export function textConcealer(documents: unknown[]): (text: string, isInCallers?: boolean) => string {
  const json = JSON.stringify(documents);
  const fingerprints = new Set(json.match(FINGERPRINT));
  const inClear = new Set([...(json.match(PART) ?? []), ...(json.match(WORD) ?? [])]);
  const countsKeys = fingerprints.size > 0 || /"(apiKey|header:)/.test(json);
  const isKnown = (word: string): boolean => fingerprints.size > 0 && fingerprints.has(fingerprint(word));

  function concealWord(word: string, isNamedAsKey: boolean): string {
    if (/^(apiKey:)?sha256:[0-9a-f]+\W*$/.test(word)) return word;
    if (isKnown(word)) return fingerprint(word);
    const [, core = '', punctuation = ''] = /^(.*?)([.:!?]{0,3})$/s.exec(word) ?? [];
    if (isKnown(core) || (isNamedAsKey && !inClear.has(core))) return fingerprint(core) + punctuation;
    const isKey = (part: string): boolean =>
      !part.startsWith('sha256:') && (isKnown(part) || (!inClear.has(part) && looksLikeKey(part)));
    // Base64 and JWTs have slashes and dots of their own, and no piece of them may stay.
    const isOneToken = /^\w[\w+/.~-]*=*$/.test(core) && !/^[\w-]+(\.[a-z]{2,10})+(\/|$)/.test(core);
    if (isOneToken) return core.match(PART)?.some(isKey) ? fingerprint(core) + punctuation : word;
    return word
      .replace(
        /((?:key|token|secret|password)[:=]|\/\/[^/:@]{1,100}:(?!sha256:)(?=[^/@]{1,200}@))(?!sha256:)([^&@]+)/gi,
        (_match, label: string, value: string) => label + fingerprint(value),
      )
      .replace(PART, (part) => (isKey(part) ? fingerprint(part) : part));
  }

  return (text, isInCallers = false) => {
    let inCallers = isInCallers;
    const mayListKeys = countsKeys || /apiKey/.test(text);
    const concealLine = (line: string): string => {
      // An override that was commented out lists its callers after `callers:`, or on the lines below.
      const listed = /\bcallers["']?:\s*(\[[^\]]*|[^,}]*)/.exec(line);
      const isItem = inCallers && /^\s*-\s+[^\s:]+\s*(#.*)?$/.test(line);
      inCallers = listed ? listed[1] === '' : isItem || isInCallers;
      const isListed = (offset: number): boolean =>
        listed
          ? offset > listed.index + 7 && offset < listed.index + listed[0].length
          : isItem && !line.slice(0, offset).includes('#');
      return line.replace(WORD, (word, offset: number) => {
        const isProse = /^[A-Z]?[a-z]+[.!?]?$/.test(word) && offset + word.length < line.length;
        const isLabelled = !isProse && LABEL.test(line.slice(Math.max(0, offset - MAX_LABEL_LENGTH), offset));
        const isCaller = mayListKeys && isListed(offset) && !/^([\d./]+|[\da-f]*:[\da-f:/]*)$/i.test(word);
        return concealWord(word, /\w/.test(word) && (isLabelled || isCaller));
      });
    };
    return text.split('\n').map(concealLine).join('\n');
  };
}

/**
 * Comments as they may be stored beside a checked document: each at a place that it has, with keys as fingerprints.
 * `earlier` is the version before, whose removed keys a comment may mention.
 */
export function concealComments(
  comments: YamlComment[],
  document: unknown,
  earlier?: unknown,
): YamlComment[] {
  if (comments.length === 0) return comments;
  const conceal = textConcealer([document, earlier]);
  return placeComments(comments, document).map((comment) => {
    // A database refuses NUL, a terminal obeys control codes, and YAML 1.1 ends a line at U+2028.
    const text = comment.text.replace(/(?![\n\t])[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]/gu, ' ');
    return {
      ...comment,
      text: conceal(text.replace(/(?<![ \t])[ \t]+$/gm, ''), comment.path.includes('callers')),
    };
  });
}
