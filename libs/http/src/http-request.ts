import type { Fields } from './fields';

export type HttpVersion = '1.0' | '1.1';

/** The head of a request. */
export class HttpRequest {
  readonly peerIsGateway = false;
  /** The whole body, for as long as it is held for a decision. */
  body: Buffer | undefined = undefined;

  constructor(
    readonly method: string,
    readonly target: string,
    readonly fields: Fields,
    readonly peer: string,
    readonly version: HttpVersion = '1.1',
  ) {}

  header(name: string): string | undefined {
    return this.fields.get(name);
  }

  headerLines(name: string): string[] {
    const { names, list } = this.fields;
    return list.filter((_, at) => at % 2 === 1 && names[at >> 1] === name);
  }
}
