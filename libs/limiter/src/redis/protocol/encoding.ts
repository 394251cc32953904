// The bytes that go to lua/batch.lua and back. One argument each way costs Node and Redis far less than a list.
import type { OperationResult, Receipt, RedisLimit, RedisOperation } from './operations';

const HEADER_BYTES = 19;
const LIMIT_BYTES = 34;
const OPERATION_BYTES = 35;
const TIME_BYTES = 8;
const REPLY_HEADER_BYTES = 16;
const RESULT_BYTES = 41;

const OPCODES = {
  take: 0,
  takeWithNext: 1,
  charge: 2,
  chargeOnce: 3,
  settle: 4,
  giveBack: 5,
  refund: 6,
  reset: 7,
};
const ALGORITHM_CODES = {
  'token-bucket': 1,
  'leaky-bucket': 2,
  'fixed-window': 3,
  'sliding-window': 4,
  monthly: 5,
  'sliding-log': 6,
};
const SPENT = 1;
const REFUSED = 2;

const viewOf = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** A header, the distinct limits, then the operations. `deadline` is on Redis's clock. */
export function encodeBatch(
  operations: readonly RedisOperation[],
  deadline: number,
  receipt: Receipt | undefined,
): { keys: string[]; bytes: Buffer } {
  const limits: RedisLimit[] = [];
  /** Each signature's place in `limits`, counted from 1 as Lua does. */
  const limitNumbers = new Map<string, number>();
  for (const { limit } of operations)
    if (!limitNumbers.has(limit.signature)) limitNumbers.set(limit.signature, limits.push(limit));

  const bytes = Buffer.allocUnsafe(
    HEADER_BYTES + limits.length * LIMIT_BYTES + operations.length * OPERATION_BYTES,
  );
  const view = viewOf(bytes);
  view.setFloat64(0, deadline, true);
  view.setUint8(8, receipt ? 1 : 0);
  view.setFloat64(9, receipt?.number ?? 0, true);
  view.setUint16(17, limits.length, true);
  let at = HEADER_BYTES;
  for (const { spec, capacity, slack } of limits) {
    view.setUint8(at, ALGORITHM_CODES[spec.calendarMonth ? 'monthly' : spec.algorithm]);
    view.setUint8(at + 1, Number(spec.shadow));
    view.setFloat64(at + 2, spec.amount, true);
    view.setFloat64(at + 10, capacity, true);
    view.setFloat64(at + 18, spec.windowMs, true);
    view.setFloat64(at + 26, slack, true);
    at += LIMIT_BYTES;
  }
  const keys: string[] = [];
  for (const operation of operations) {
    keys.push(operation.key);
    if (operation.kind === 'chargeOnce') keys.push(operation.idKey);
    view.setUint8(
      at,
      operation.kind === 'take' && operation.withNext ? OPCODES.takeWithNext : OPCODES[operation.kind],
    );
    view.setUint16(at + 1, limitNumbers.get(operation.limit.signature)!, true);
    view.setFloat64(at + 3, operation.units, true);
    writeArguments(view, at + 11, operation);
    at += OPERATION_BYTES;
  }
  if (receipt) keys.push(receipt.key);
  return { keys, bytes };
}

/** Every operation has three argument slots, so that the script reads any with one call. */
function writeArguments(view: DataView, at: number, operation: RedisOperation): void {
  switch (operation.kind) {
    case 'take':
      return writeThree(view, at, operation.needs, operation.maxLease, operation.minLease);
    case 'chargeOnce':
      return writeThree(view, at, operation.idTtlMs, Number(operation.isLate), 0);
    case 'charge':
      return writeThree(view, at, 0, Number(operation.isLate), 0);
    case 'giveBack':
    case 'refund':
      return writeThree(view, at, operation.paidAt, operation.mark, operation.paidAmount);
    default:
      return writeThree(view, at, 0, 0, 0);
  }
}

function writeThree(view: DataView, at: number, first: number, second: number, third: number): void {
  view.setFloat64(at, first, true);
  view.setFloat64(at + 8, second, true);
  view.setFloat64(at + 16, third, true);
}

/** Reads a batch's reply, one result after the other. */
export class BatchReply implements OperationResult {
  readonly redisTime: number;
  /** The batch arrived after its deadline, and nothing was done. */
  readonly tooLate: boolean;
  spent = false;
  refused = false;
  room = 0;
  resetMs = 0;
  waitMs = 0;
  leased = 0;
  mark = 0;
  private readonly view: DataView;
  private at = REPLY_HEADER_BYTES;

  constructor(
    bytes: Buffer,
    readonly sentAt: number,
    readonly receivedAt: number,
  ) {
    this.view = viewOf(bytes);
    this.redisTime = this.view.getFloat64(0, true);
    this.tooLate = bytes.length === TIME_BYTES;
  }

  /** The number that the receipt held before this batch. */
  get lastBatchRun(): number {
    return this.view.getFloat64(TIME_BYTES, true);
  }

  nextResult(): OperationResult {
    const { view, at } = this;
    this.spent = view.getUint8(at) === SPENT;
    this.refused = view.getUint8(at) === REFUSED;
    this.room = view.getFloat64(at + 1, true);
    this.resetMs = Math.ceil(view.getFloat64(at + 9, true));
    this.waitMs = Math.ceil(view.getFloat64(at + 17, true));
    this.leased = view.getFloat64(at + 25, true);
    this.mark = view.getFloat64(at + 33, true);
    this.at += RESULT_BYTES;
    return this;
  }
}
