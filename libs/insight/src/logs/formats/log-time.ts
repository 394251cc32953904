const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const CLOCK = String.raw`(\d\d:\d\d:\d\d)(?:[.,](\d+))? ?(?:Z|UTC|GMT|([+-]\d\d)(?::?(\d\d))?)?`;
const COMMON_TIME = new RegExp(String.raw`^\[?(\d\d?)/([a-z]{3})/(\d{4})[: ]${CLOCK}\]?$`, 'i');
const ISO_TIME = new RegExp(String.raw`^(\d{4})[-/](\d\d)[-/](\d\d)[T ]${CLOCK}$`, 'i');
const EPOCH = /^\d{9,19}(\.\d+)?$/;
/** As seconds this is the year 5138, and as milliseconds 1973. */
const LATEST_SECONDS = 1e11;

const MAX_CACHED = 500;

/** A cache, since neighbouring lines mostly have the same timestamp. */
const cache = new Map<string, number | undefined>();

/** Milliseconds since 1970, of a time as servers log it. One without a zone is taken as UTC. */
export function parseLogTime(time: unknown): number | undefined {
  if (typeof time === 'number') return fromEpoch(time);
  if (typeof time !== 'string') return undefined;
  let ms = cache.get(time);
  if (ms === undefined) {
    if (cache.size >= MAX_CACHED) cache.clear();
    cache.set(time, (ms = parseText(time.trim())));
  }
  return ms;
}

function parseText(text: string): number | undefined {
  if (EPOCH.test(text)) return fromEpoch(Number(text));
  const iso = ISO_TIME.exec(text);
  if (iso) return fromParts(`${iso[1]}-${iso[2]}-${iso[3]}`, iso.slice(4));
  const common = COMMON_TIME.exec(text);
  if (!common) return undefined;
  const month = String(MONTHS.indexOf(common[2]!.toLowerCase()) + 1).padStart(2, '0');
  return fromParts(`${common[3]}-${month}-${common[1]!.padStart(2, '0')}`, common.slice(4));
}

function fromParts(
  date: string,
  [clock, fraction = '', hours = '+00', minutes = '00']: string[],
): number | undefined {
  const ms = Date.parse(`${date}T${clock}.${fraction.padEnd(3, '0').slice(0, 3)}${hours}:${minutes}`);
  // `Date` takes 31 February for a day in March.
  if (new Date(date).getUTCDate() !== Number(date.slice(-2))) return undefined;
  return ms >= 0 && ms < LATEST_SECONDS * 1000 ? ms : undefined;
}

/** Seconds, or their thousandths, millionths or billionths. */
function fromEpoch(amount: number): number | undefined {
  if (!(amount >= 0 && amount < LATEST_SECONDS * 1e9)) return undefined;
  let seconds = amount;
  while (seconds >= LATEST_SECONDS) seconds /= 1000;
  return Math.round(seconds * 1000);
}
