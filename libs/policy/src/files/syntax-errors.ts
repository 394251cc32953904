import type { YAMLException } from 'js-yaml';
import { MAX_PROBLEMS, type Problem } from '../document/problem';

/** By the parser's reason, and the text from where it stopped. Its own messages may quote the file, and so a key. */
const remedies: { reason: RegExp; at?: RegExp; remedy: string }[] = [
  { reason: /^nesting/, remedy: 'The file is nested far deeper than a quota document.' },
  { reason: /escape|hexadecimal/, remedy: 'Inside double quotes, write a backslash as \\\\.' },
  { reason: /alias node/, remedy: 'A value that starts with * must be in quotes.' },
  { reason: /tag /, remedy: 'A value that starts with ! must be in quotes.' },
  {
    reason: /non-printable|valid JSON/,
    remedy: 'This line has an invisible character in it. Type it again.',
  },
  { reason: /./, at: /^[@`%]/, remedy: 'A value that starts with this character must be in quotes.' },
  {
    reason: /multiline key|expected ':'|whitespace character/,
    remedy:
      'This line or the one above is not "field: value". Check for a missing colon, or the space after it.',
  },
  {
    reason: /^bad indentation|document separator/,
    at: /^:/,
    remedy:
      'Two fields run together. Check the indentation here and above, and quote a value with ": " in it.',
  },
  {
    reason: /indentation/,
    remedy:
      'This line is out of step with those before it. Check its indentation, and any open quote, [ or {.',
  },
  { reason: /^unexpected end/, remedy: 'A closing quote or bracket is missing.' },
];
const generalRemedy =
  'Cannot read this. Check the brackets and indentation; inside { } or [ ], quote a path with {braces}.';

/** Causes of syntax errors that are hard to see, and that the parser blames on something else. */
const commonMistakes = [
  { pattern: /^ *\t\s*[^\s#]/, fineInJson: true, remedy: 'This line is indented with a tab. Use spaces.' },
  {
    pattern: /^[ -]*(?:\w+:|"\w+":)?\u00a0/,
    remedy: 'This line has a no-break space. Type a plain space in its place.',
  },
  { pattern: /^```/, remedy: 'This is a Markdown fence. Remove the line.' },
  { pattern: /^\s*\/[/*]/, remedy: 'A comment starts with #. Change or remove this one.' },
];

export function syntaxProblems(text: string, { reason, mark }: YAMLException): Problem[] {
  const mistakes = commonMistakesIn(text);
  if (mistakes.length > 0) return mistakes;
  const { position = 0, line = 0, column = 0 } = mark ?? {};
  const rest = text.slice(position);
  const known = remedies.find((entry) => entry.reason.test(reason) && (entry.at?.test(rest) ?? true));
  const message = `Syntax error. ${known?.remedy ?? generalRemedy}`;
  return [{ path: '', message, line: line + 1, column: column + 1 }];
}

export function commonMistakesIn(text: string): Problem[] {
  const isJson = /^\s*[[{]/.test(text);
  const mistakes = commonMistakes.filter(({ fineInJson }) => !(isJson && fineInJson));
  const problems: Problem[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    const mistake = line && mistakes.find(({ pattern }) => pattern.test(line));
    if (!mistake) continue;
    const message = `Syntax error. ${mistake.remedy}`;
    if (problems.push({ path: '', message, line: index + 1, column: 1 }) > MAX_PROBLEMS) break;
  }
  return problems;
}
