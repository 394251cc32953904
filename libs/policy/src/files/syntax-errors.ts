import type { YAMLError } from 'yaml';
import type { Problem } from '../document/problem';

/** The parser's own messages may quote the file, and so a key. */
const syntaxRemedies: Partial<Record<YAMLError['code'], string>> = {
  BAD_INDENT: 'This line is out of step with those before it. Check its indentation, and any open [ or {.',
  MISSING_CHAR: 'Something is missing here: a closing quote or bracket, a comma, or a space after a colon.',
  BLOCK_AS_IMPLICIT_KEY: 'Two fields run together. Check the indentation, and quote a value with ": " in it.',
  MULTILINE_IMPLICIT_KEY:
    'This line is not "field: value". Check for a missing colon, or the space after it.',
  TAG_RESOLVE_FAILED: 'A value that starts with ! must be in quotes.',
  BAD_SCALAR_START: 'A value that starts with this character must be in quotes.',
  BAD_DQ_ESCAPE: 'Inside double quotes, write a backslash as \\\\.',
  RESOURCE_EXHAUSTION: 'The file is nested far deeper than a quota document.',
};
const otherSyntaxRemedy =
  'Cannot read this. Check the brackets and indentation; inside { } or [ ], quote a path with {braces}.';

export function describeSyntaxError({ code }: YAMLError): string {
  return `Syntax error. ${syntaxRemedies[code] ?? otherSyntaxRemedy}`;
}

const commonMistakes = [
  { pattern: /^ *\t\s*[^\s#]/, fineInJson: true, remedy: 'This line is indented with a tab. Use spaces.' },
  {
    pattern: /^[ -]*(?:[\w"]+:)?\u00a0/,
    remedy: 'This line has a no-break space. Type a plain space in its place.',
  },
  { pattern: /^```/, remedy: 'This is a Markdown fence. Remove the line.' },
  { pattern: /^\s*\/[/*]/, remedy: 'A comment starts with #. Change or remove this one.' },
];

/** Causes of syntax errors that are hard to see, and that the parser blames on something else. */
export function commonMistakesIn(text: string): Problem[] {
  const isJson = /^\s*[[{]/.test(text);
  return text.split('\n').flatMap((line, index) => {
    const mistake = commonMistakes.find(
      ({ pattern, fineInJson }) => !(isJson && fineInJson) && pattern.test(line),
    );
    return mistake
      ? [{ path: '', message: `Syntax error. ${mistake.remedy}`, line: index + 1, column: 1 }]
      : [];
  });
}
