import ipaddr from 'ipaddr.js';

/** IPv4 as a signed 32-bit number, which costs no allocation; IPv6 as a bigint. */
export type IpAddress = number | bigint;

export interface AddressRange {
  /** The range's first address. */
  base: IpAddress;
  prefixLength: number;
}

/** A subscriber gets a whole /64, and may use any address in it. */
const SUBSCRIBER_PREFIX_LENGTH = 64;
/** The /96 prefixes under which IPv6 carries an IPv4 client: a dual-stack socket's, and NAT64's. */
const IPV4_CARRIERS = [0xffffn, 0x64ff9bn << 64n];
const MAX_LENGTH = 100;

const IPV4 = /^(\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})$/;
const WRAPPED = /^\[(.+)\](?::\d{1,5})?$|^((?:::ffff:)?[\d.]+\.\d+):\d{1,5}$/i;

/** Takes an address as sockets and load balancers write it: also quoted, in brackets, with port or zone. */
export function parseAddress(text: string): IpAddress | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const plain = parseIpv4(text);
  if (plain !== undefined) return plain;
  const unquoted = text.trim().replace(/^"(.*)"$/, '$1');
  const [, bracketed, beforePort] = WRAPPED.exec(unquoted) ?? [];
  return parseBare((bracketed ?? beforePort ?? unquoted).replace(/%[\w.-]+$/, ''));
}

/** An address, or a range in CIDR notation. */
export function parseRange(text: string): AddressRange | undefined {
  const [, written = '', length] = /^([^/]{1,45})(?:\/(\d{1,3}))?$/.exec(text.trim()) ?? [];
  const address = parseBare(written);
  if (address === undefined) return undefined;
  const writtenWidth = written.includes(':') ? 128 : 32;
  const hostBits = writtenWidth - Number(length ?? writtenWidth);
  if (hostBits < 0 || hostBits > widthOf(address)) return undefined;
  return rangeAround(address, widthOf(address) - hostBits);
}

/** As `parseRange`, where the text names a caller: a lone IPv6 address stands for its /64. */
export function parseCallerRange(text: string): AddressRange | undefined {
  if (text.includes('/')) return parseRange(text);
  const address = parseAddress(text);
  return address === undefined ? undefined : subscriberOf(address);
}

export function canonicalRange(text: string): string | undefined {
  const range = parseRange(text);
  return range && formatRange(range);
}

export function formatRange({ base, prefixLength }: AddressRange): string {
  return prefixLength === widthOf(base) ? formatAddress(base) : `${formatAddress(base)}/${prefixLength}`;
}

export function formatAddress(address: IpAddress): string {
  if (typeof address === 'number') {
    return `${address >>> 24}.${(address >>> 16) & 255}.${(address >>> 8) & 255}.${address & 255}`;
  }
  const groups = Array.from({ length: 8 }, (_, index) =>
    Number((address >> BigInt(112 - 16 * index)) & 0xffffn),
  );
  return new ipaddr.IPv6(groups).toRFC5952String();
}

/** Every range that holds the address, as `formatRange` writes it. */
export function enclosingRanges(address: IpAddress): string[] {
  return Array.from({ length: widthOf(address) + 1 }, (_, length) =>
    formatRange(rangeAround(address, length)),
  );
}

/** The range that counts as one caller: an IPv4 address alone, or an IPv6 address's /64. */
export function subscriberOf(address: IpAddress): AddressRange {
  return rangeAround(address, Math.min(widthOf(address), SUBSCRIBER_PREFIX_LENGTH));
}

/** The bits that all addresses of a range share. */
export function prefixOf(address: IpAddress, prefixLength: number): IpAddress {
  if (typeof address === 'bigint') return address >> BigInt(128 - prefixLength);
  return prefixLength === 0 ? 0 : address >> (32 - prefixLength);
}

function rangeAround(address: IpAddress, prefixLength: number): AddressRange {
  const prefix = prefixOf(address, prefixLength);
  const base =
    typeof prefix === 'bigint' ? prefix << BigInt(128 - prefixLength) : prefix << (32 - prefixLength);
  return { base, prefixLength };
}

function widthOf(address: IpAddress): number {
  return typeof address === 'number' ? 32 : 128;
}

function parseBare(text: string): IpAddress | undefined {
  if (!text.includes(':')) return parseIpv4(text);
  if (text.includes('%') || !ipaddr.IPv6.isValid(text)) return undefined;
  const address = ipaddr.IPv6.parse(text).parts.reduce((sum, group) => (sum << 16n) | BigInt(group), 0n);
  return IPV4_CARRIERS.includes(address >> 32n) ? Number(BigInt.asIntN(32, address)) : address;
}

// ipaddr.js would read a padded `010` as octal, and take `1` or `0x7f.1` for addresses.
function parseIpv4(text: string): number | undefined {
  const octets = IPV4.exec(text);
  if (!octets) return undefined;
  let address = 0;
  for (let index = 1; index <= 4; index++) {
    const octet = Number(octets[index]);
    if (octet > 255) return undefined;
    address = (address << 8) | octet;
  }
  return address;
}
