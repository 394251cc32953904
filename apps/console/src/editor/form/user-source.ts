import type { Problem } from '@weir/policy';

export const userSourcePath = ['identity', 'user'];

export const missingUserSource: Problem = {
  path: userSourcePath.join('.'),
  message: 'A rule counts for each user, so choose where users come from.',
};

/** The check tells each rule by user what YAML to add. The form has a field for it, and says so once, there. */
export function forForm(problems: Problem[]): Problem[] {
  const others = problems.filter(
    ({ path, message }) => !(path.endsWith('.by') && message.includes(missingUserSource.path)),
  );
  return others.length === problems.length ? problems : [missingUserSource, ...others];
}
