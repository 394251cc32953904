/** An error that the user can fix. The executable prints its message alone, without a stack. */
export class UserError extends Error {
  constructor(
    message: string,
    readonly exitCode: number = 1,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  // A connection tried on several addresses fails with one error each, and no message of its own.
  if (error instanceof AggregateError && error.message === '') return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
