import { MAX_PROBLEMS, type FieldPath, type Problem } from '../document/problem';
import { MAX_RULES, tooManyRules } from '../document/size';
import { pathPatternProblem } from '../matching';
import { shortened } from '../values/parsed';
import { choiceSpelled } from '../values/spelling';
import { slugOf, withDigest } from './rule-name';
import type { Position, Source } from './source';

const MAX_LINES = 25_000;

interface RuleLine {
  line: number;
  method?: string;
  path: string;
  by: string;
  userHeader?: string;
  limit: string;
  upstream?: string;
}

/** Reads the short form: one `[METHOD ]PATH; BY; LIMIT; UPSTREAM` a line. */
export function readRules(text: string, service: string): Source {
  const problems: Problem[] = [];
  const lines: RuleLine[] = [];
  let userHeader: string | undefined;
  for (const [index, raw] of text.split('\n').entries()) {
    if (problems.length > MAX_PROBLEMS) return { documents: [], problems };
    const content = raw.replace(/(^|\s)#.*/s, '').trim();
    if (/^[;\s]*$/.test(content)) continue;
    const position = { line: index + 1, column: 1 };
    const rule = readLine(content, position.line);
    if (typeof rule === 'string') {
      problems.push({ path: '', message: rule, ...position });
      continue;
    }
    userHeader ??= rule.userHeader;
    if (rule.userHeader !== undefined && rule.userHeader !== userHeader) {
      const message = `A service reads its user from one header, and an earlier line names ${shortened(userHeader ?? '')}. Use that.`;
      problems.push({ path: '', message, ...position });
    }
    if (lines.push(rule) > MAX_LINES) {
      const message = 'Has over 25,000 limits, the most of one file. Split it up.';
      return { documents: [], problems: [{ path: '', message }] };
    }
  }
  if (lines.length === 0) return { documents: [], problems };

  const groups = groupLines(lines);
  if (groups.length > MAX_RULES) {
    return { documents: [], problems: [{ path: '', message: tooManyRules(groups.length) }] };
  }
  const pathPrefix = commonPrefix(groups.map(([first]) => first));
  const value = {
    service,
    ...(pathPrefix && { pathPrefix }),
    ...(userHeader && { identity: { user: { header: userHeader } } }),
    rules: groups.map(toRule),
  };
  const userLine = lines.find((candidate) => candidate.userHeader);
  const locate = ([field, index, part, position]: FieldPath): Position => {
    const group = field === 'rules' ? groups[Number(index)] : undefined;
    const line =
      field === 'identity' ? userLine : (group?.[part === 'limit' ? Number(position ?? 0) : 0] ?? lines[0]);
    return { line: line?.line ?? 1, column: 1 };
  };
  return { documents: [{ value, locate }], problems };
}

function readLine(content: string, line: number): RuleLine | string {
  const [target = '', by = '', limit = '', upstream = '', ...extra] = content
    .split(';')
    .map((part) => part.trim());
  if (!target || !by || !limit || extra.some(Boolean)) {
    return 'Write a rule as "[METHOD ]PATH; BY; LIMIT; UPSTREAM", such as "/v1/users/*; api_key; 10 r/s; http://127.0.0.1:9000".';
  }
  const [, method, path = target] = /^([A-Za-z-]+)\s+(.*)$/s.exec(target) ?? [];
  const [kind = '', header] = by.split(/:(.*)/s).map((part) => part.trim());
  const rule = { line, method: method?.toUpperCase(), path, limit, upstream: upstream || undefined };
  if (choiceSpelled(kind, ['user_id', 'user'])) {
    if (!header) return 'Name the header that holds the user, as in user_id:X-User-Id.';
    return { ...rule, by: 'user', userHeader: header.toLowerCase() };
  }
  return { ...rule, by: choiceSpelled(by, ['apiKey', 'ip', 'all']) ?? by };
}

/** Only a line's own requests have an upstream, so a file claims no more than this, and others fit beside it. */
function commonPrefix(lines: RuleLine[]): string | undefined {
  if (lines.some(({ path, upstream }) => !upstream || pathPatternProblem(path))) return undefined;
  const [first = [], ...others] = lines.map(({ path }) => path.toLowerCase().split('/').filter(Boolean));
  const end = first.findIndex(
    (part, index) => /^[{:*]/.test(part) || others.some((parts) => parts[index] !== part),
  );
  const shared = end < 0 ? first : first.slice(0, end);
  return shared.length > 0 ? `/${shared.join('/')}` : undefined;
}

const identityOf = ({ method = '', path, by }: RuleLine): string => `${method} ${path.toLowerCase()} ${by}`;

/** Lines that differ only in their limit are one rule with several limits. */
function groupLines(lines: RuleLine[]): [RuleLine, ...RuleLine[]][] {
  const groups = new Map<string, [RuleLine, ...RuleLine[]]>();
  for (const line of lines) {
    const key = `${identityOf(line)} ${line.upstream}`;
    const group = groups.get(key);
    if (group) group.push(line);
    else groups.set(key, [line]);
  }
  return [...groups.values()];
}

function toRule(group: [RuleLine, ...RuleLine[]]): object {
  const [first] = group;
  const { method, path, by, upstream } = first;
  const identity = identityOf(first);
  return {
    name: withDigest(slugOf(identity.toLowerCase()) || 'rule', identity),
    match: { ...(method && { methods: [method] }), path },
    by,
    limit: group.length === 1 ? first.limit : group.map(({ limit }) => limit),
    ...(upstream && { upstream }),
  };
}
