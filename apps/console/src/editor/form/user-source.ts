import type { Problem } from '@weir/policy';

export const userSourcePath = ['identity', 'user'];

export const missingUserSource: Problem = {
  path: userSourcePath.join('.'),
  message: 'A rule counts for each user, so choose where users come from.',
};

/** Replaces the problems that ask each `by: user` rule for YAML with one problem at the form's own field. */
export function forForm(problems: Problem[]): Problem[] {
  const others = problems.filter(
    ({ path, message }) => !(path.endsWith('.by') && message.includes(missingUserSource.path)),
  );
  return others.length === problems.length ? problems : [missingUserSource, ...others];
}
