import { REPORT_FORMAT, type ReportEnvelope, type ReportInbox } from '@weir/contracts';
import { randomUUID } from 'node:crypto';

/** Reports that have not yet been handed on. A report never changes, so sending it again is safe. */
export class Outbox implements ReportInbox {
  /** How many reports were dropped to make room for newer ones. */
  dropped = 0;
  private readonly source = randomUUID();
  private readonly waiting = new Map<string, string>();
  private sequence = 0;
  private length = 0;

  constructor(private readonly maxLength: number) {}

  add(atMs: number, content: object): void {
    const sequence = ++this.sequence;
    const envelope: ReportEnvelope = { format: REPORT_FORMAT, source: this.source, sequence, atMs };
    const text = JSON.stringify({ ...envelope, ...content });
    for (const oldest of this.waiting.keys()) {
      if (this.length + text.length <= this.maxLength) break;
      this.delete(oldest);
      this.dropped++;
    }
    this.waiting.set(String(sequence), text);
    this.length += text.length;
  }

  read(max: number): Promise<{ id: string; text: string }[]> {
    const reports = [];
    for (const [id, text] of this.waiting) if (reports.push({ id, text }) === max) break;
    return Promise.resolve(reports);
  }

  remove(ids: string[]): Promise<void> {
    for (const id of ids) this.delete(id);
    return Promise.resolve();
  }

  private delete(id: string): void {
    this.length -= this.waiting.get(id)?.length ?? 0;
    this.waiting.delete(id);
  }
}
