/** A message that is malformed, ambiguous or too long. Nothing after it on its connection can be read. */
export class ParseError extends Error {
  constructor(
    message: string,
    /** What a server answers. */
    readonly status: number = 400,
  ) {
    super(message);
  }
}
