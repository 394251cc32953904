import { HttpRequest } from '@weir/http';
import { fieldBlock, readFields } from './wire';

export interface PlainRequest {
  request: HttpRequest;
  body: string;
  /** The client has asked to close the connection after this request. */
  isLast: boolean;
  /** The bytes that the request takes up. */
  size: number;
}

const maxHead = 8192;
const plainHead = new RegExp(
  `(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) /[!-~]* HTTP/1\\.1\\r\\n${fieldBlock}`,
  'y',
);
const plainLength = /^\d{1,5}$/;
const afterTarget = ' HTTP/1.1\r\n'.length;

/**
 * The request at the start of `input`, if it is there whole and leaves no room for a second reading.
 * Anything else, valid or not, is node:http's to judge.
 */
export function readPlainRequest(input: Buffer, peer: string): PlainRequest | undefined {
  const text = input.toString('latin1', 0, maxHead);
  plainHead.lastIndex = 0;
  if (!plainHead.test(text)) return undefined;
  const headSize = plainHead.lastIndex;
  const methodEnd = text.indexOf(' ');
  const targetEnd = text.indexOf(' ', methodEnd + 1);
  const fields = readFields(text, targetEnd + afterTarget, headSize);

  let length: number | undefined;
  let isLast = false;
  for (let index = 0; index < fields.names.length; index++) {
    const value = fields.list[2 * index + 1]!;
    switch (fields.names[index]) {
      case 'content-length':
        if (length !== undefined || !plainLength.test(value)) return undefined;
        length = Number(value);
        break;
      case 'connection': {
        const option = value.toLowerCase();
        if (option === 'close') isLast = true;
        else if (option !== 'keep-alive') return undefined;
        break;
      }
      case 'transfer-encoding':
      case 'proxy-connection':
      case 'upgrade':
      case 'expect':
        return undefined;
    }
  }

  const size = headSize + (length ?? 0);
  if (size > input.length) return undefined;
  return {
    request: new HttpRequest(text.slice(0, methodEnd), text.slice(methodEnd + 1, targetEnd), fields, peer),
    body: length ? input.toString('latin1', headSize, size) : '',
    isLast,
    size,
  };
}
