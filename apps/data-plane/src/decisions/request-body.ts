import type { IncomingMessage } from 'node:http';
import { problem, type Answer } from '@weir/http';
import { overloaded } from '@weir/node';

const MAX_BODY_BYTES = 4 * 1024 * 1024;
const MAX_HELD_BYTES = 8 * MAX_BODY_BYTES;

const tooLarge = problem(413, 'A body holds at most 4 MB.');

/** Reads bodies, within a bound on each and on all that are held at once. */
export class BodyReader {
  private heldBytes = 0;

  /** Gives the body to `use`, and counts it as held until that is done. The rest of a refused body is dropped. */
  async read(request: IncomingMessage, use: (body: Buffer) => Answer | Promise<Answer>): Promise<Answer> {
    if (Number(request.headers['content-length']) > MAX_BODY_BYTES) return tooLarge;
    const chunks: Buffer[] = [];
    let bytes = 0;
    try {
      for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        bytes += chunk.length;
        this.heldBytes += chunk.length;
        if (bytes > MAX_BODY_BYTES) return tooLarge;
        if (this.heldBytes > MAX_HELD_BYTES) return overloaded();
        chunks.push(chunk);
      }
      return await use(Buffer.concat(chunks));
    } catch (error) {
      if (request.complete) throw error;
      return problem(400, 'The body was cut short.');
    } finally {
      this.heldBytes -= bytes;
    }
  }
}
