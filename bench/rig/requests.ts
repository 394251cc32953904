import type { Check } from '@weir/contracts';
import { FIRST_CALLER, hostOf, keyOf, pathOf, SERVICE, type Workload } from '../workloads';

export type Way = 'forward auth' | 'proxy';

/** Stands for the caller's number in a request. */
export const CALLER = '{caller}';

export function requestText(way: Way, workload: Workload, service: string = SERVICE): string {
  const asked =
    way === 'proxy'
      ? [`GET ${pathOf(workload)} HTTP/1.1`, `Host: ${hostOf(service)}`]
      : [
          `GET /v1/auth/${service} HTTP/1.1`,
          'Host: 127.0.0.1',
          'X-Forwarded-Method: GET',
          `X-Forwarded-Uri: ${pathOf(workload)}`,
          'X-Forwarded-For: 198.51.100.7',
        ];
  return [...asked, 'User-Agent: bench', 'Accept: */*', `X-Api-Key: ${keyOf(CALLER)}`, '', ''].join('\r\n');
}

export const MEGABYTE = 2 ** 20;

/** What the upstream answers at `/v1/RULE/NAME`: its size, and in how many chunks if it doesn't announce that. */
export const RESOURCES = {
  item: { bytes: 2048, chunks: 0 },
  list: { bytes: 65_536, chunks: 8 },
  file: { bytes: MEGABYTE, chunks: 0 },
};

const UPLOAD_CHUNK_BYTES = 8192;

/** A request to the proxy with eight ordinary headers. With a body it is a POST. */
export function ordinaryRequest(
  { rule }: Workload,
  resource: keyof typeof RESOURCES,
  body?: { bytes: number; chunked?: true },
): string {
  const head = [
    `${body ? 'POST' : 'GET'} /v1/${rule}/${resource} HTTP/1.1`,
    `Host: ${hostOf(SERVICE)}`,
    'User-Agent: example-client/4.12.0 (Linux; x86_64) python-requests/2.32.3',
    'Accept: application/json',
    'Accept-Encoding: gzip, deflate, br',
    'Accept-Language: en-US,en;q=0.9',
    `X-Api-Key: ${keyOf(CALLER)}`,
    'X-Request-Id: 0b8f6c2e-5d1a-4e7b-9c3f-7a2d4e6f8b10',
    'Traceparent: 00-7c1e5a9b3d2f4068a1b2c3d4e5f60718-5f3a9c1e7b2d4068-01',
  ].join('\r\n');
  if (!body) return `${head}\r\n\r\n`;
  const typed = `${head}\r\nContent-Type: application/json`;
  if (!body.chunked) return `${typed}\r\nContent-Length: ${body.bytes}\r\n\r\n${'x'.repeat(body.bytes)}`;
  const chunk = `${UPLOAD_CHUNK_BYTES.toString(16)}\r\n${'x'.repeat(UPLOAD_CHUNK_BYTES)}\r\n`;
  return `${typed}\r\nTransfer-Encoding: chunked\r\n\r\n${chunk.repeat(body.bytes / UPLOAD_CHUNK_BYTES)}0\r\n\r\n`;
}

/** Of 100 requests, 85 GET 2 KB, 10 POST 4 KB, 4 GET 64 KB in chunks, and 1 POSTs 32 KB in chunks. */
export function mixedRequests(workload: Workload): string[] {
  return Array.from({ length: 100 }, (_, index) => {
    if (index % 10 === 5) return ordinaryRequest(workload, 'item', { bytes: 4096 });
    if (index % 25 === 12) return ordinaryRequest(workload, 'list');
    return ordinaryRequest(workload, 'item', index === 99 ? { bytes: 32_768, chunked: true } : undefined);
  });
}

/** JSON checks for `size` callers in a row. */
export function checkBatch(workload: Workload, first: number, size: number): Check[] {
  return Array.from({ length: size }, (_, index) => ({
    service: SERVICE,
    method: 'GET',
    path: pathOf(workload),
    apiKey: keyOf(FIRST_CALLER + first + index),
  }));
}
