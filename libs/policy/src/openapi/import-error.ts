import { formatProblem, type Problem } from '../document/problem';

/** A description that cannot be imported. */
export class ImportError extends Error {
  constructor(readonly problems: Problem[]) {
    super(problems.map((problem) => formatProblem(problem))[0]);
  }

  static because(message: string, path = ''): ImportError {
    return new ImportError([{ path, message }]);
  }
}
