import { Command } from 'ioredis';
import { hash } from 'node:crypto';
import { shardScript, slotScript } from './script';
import type { Call } from './store';

const bulk = (ascii: string | number): string => `$${String(ascii).length}\r\n${ascii}\r\n`;
const evalshaOf = (script: string): string => bulk('evalsha') + bulk(hash('sha1', script));
const [SLOT_SCRIPT, SHARD_SCRIPT] = [evalshaOf(slotScript), evalshaOf(shardScript)];

/** `EVALSHA` of the counting script, written in one piece. ioredis would copy and measure each key several times. */
export class ScriptCall extends Command {
  constructor(private readonly call: Call) {
    super('evalsha', [], { replyEncoding: null });
  }

  override toWritable(): Buffer {
    const { spansSlots, keys, bytes } = this.call;
    let head = spansSlots
      ? `*${keys.length + 5}\r\n${SHARD_SCRIPT}${bulk(1)}${bulk(keys[0]!)}`
      : `*${keys.length + 4}\r\n${SLOT_SCRIPT}${bulk(keys.length)}`;
    head += `${keys.map(bulk).join('')}$${bytes.length}\r\n`;
    const frame = Buffer.allocUnsafe(head.length + bytes.length + 2);
    frame.write(head, 'latin1');
    frame.set(bytes, head.length);
    frame.write('\r\n', frame.length - 2, 'latin1');
    return frame;
  }
}
