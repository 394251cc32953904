// The header with which a TCP balancer names its client: haproxy.org/download/3.0/doc/proxy-protocol.txt
import { isIPv4, isIPv6, SocketAddress } from 'node:net';
import type { ByteQueue } from '../io/byte-queue';
import { ParseError } from '../message/parse-error';

export interface ProxyHeader {
  /** Absent where the balancer speaks for itself, as in a health check, or its client has no IP address. */
  readonly source: string | undefined;
}

const V1_SIGNATURE = 'PROXY ';
const V2_SIGNATURE = '\r\n\r\n\0\r\nQUIT\n';
const MAX_V1_BYTES = 107;
const V1_ADDRESSES = /^PROXY TCP([46]) ([\da-fA-F:.]+) ([\da-fA-F:.]+) (\d{1,5}) (\d{1,5})$/;
const V2_FIXED_BYTES = 16;
const V2_LOCAL = 0x20;
const V2_PROXY = 0x21;

const malformed = (): ParseError => new ParseError('The PROXY protocol header is malformed.');

/** Takes the header off the input, once it is whole. Throws if the input starts with anything else. */
export function readProxyHeader(input: ByteQueue): ProxyHeader | undefined {
  const text = input.peekText(Math.min(input.length, MAX_V1_BYTES));
  if (text.startsWith(V1_SIGNATURE)) return readVersion1(input, text);
  if (text.startsWith(V2_SIGNATURE)) return readVersion2(input);
  if (V1_SIGNATURE.startsWith(text) || V2_SIGNATURE.startsWith(text)) return undefined;
  throw new ParseError('A connection from this address must start with a PROXY protocol header.');
}

/** In the one spelling that a socket's address has. */
function ipv6Text(address: string): string {
  return new SocketAddress({ address, family: 'ipv6' }).address;
}

function readVersion1(input: ByteQueue, text: string): ProxyHeader | undefined {
  const end = text.indexOf('\r\n');
  if (end === -1) {
    if (text.length === MAX_V1_BYTES || text.includes('\n')) throw malformed();
    return undefined;
  }
  const line = text.slice(0, end);
  input.skip(end + 2);
  if (/^PROXY UNKNOWN(?: |$)/.test(line)) return { source: undefined };
  const [, family, source = '', destination = '', ...ports] = V1_ADDRESSES.exec(line) ?? [];
  const isAddress = family === '4' ? isIPv4 : isIPv6;
  if (!isAddress(source) || !isAddress(destination) || ports.some((port) => Number(port) > 65_535)) {
    throw malformed();
  }
  return { source: family === '4' ? source : ipv6Text(source) };
}

function readVersion2(input: ByteQueue): ProxyHeader | undefined {
  if (input.length < V2_FIXED_BYTES) return undefined;
  const { bytes, start } = input;
  const command = bytes[start + 12];
  const family = bytes[start + 13]! >> 4;
  const length = bytes.readUInt16BE(start + 14);
  if (command !== V2_LOCAL && (command !== V2_PROXY || family > 3)) throw malformed();
  if (input.length < V2_FIXED_BYTES + length) return undefined;
  // Two addresses and two ports, then extensions, which are skipped.
  const addresses = input.take(V2_FIXED_BYTES + length).subarray(V2_FIXED_BYTES);
  if (command === V2_LOCAL || family === 0 || family === 3) return { source: undefined };
  if (length < (family === 1 ? 12 : 36)) throw malformed();
  if (family === 1) return { source: addresses.subarray(0, 4).join('.') };
  return { source: ipv6Text(addresses.toString('hex', 0, 16).match(/.{4}/g)!.join(':')) };
}
