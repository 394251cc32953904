// Generators of HTTP messages: well-formed ones, and ones with the oddities on which parsers disagree.
import fc from 'fast-check';

const oneOf = (...texts) => fc.constantFrom(...texts);
const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''));
const several = (part, maxLength) => fc.array(part, { maxLength }).map((texts) => texts.join(''));
const lines = (name, ...values) => values.map((value) => `${name}: ${value}\r\n`);

/** Text that would pass for framing, were a body's end misjudged. */
const content = several(
  oneOf('a', '\r\n', '\xff\0', '0\r\n\r\n', 'GET / HTTP/1.1\r\n\r\n', 'HTTP/1.1 200 OK\r\n\r\n'),
  3,
);

function generators(isOdd: boolean) {
  const mostly = (usual, odd) =>
    isOdd
      ? fc.oneof({ weight: 9, arbitrary: oneOf(...usual) }, { weight: 1, arbitrary: oneOf(...odd) })
      : oneOf(...usual);

  const headers = several(
    mostly(
      [
        'X-A:\r\n',
        'x-b: \t1 2 \r\n',
        'X-C:\xe9:\xa0\r\n',
        "!#$%&'*+.^_`|~: 1\r\n",
        'Connection: keep-alive\r\n',
      ],
      [
        ...lines(
          'Content-Length',
          '0',
          '3',
          '+3',
          '3, 3',
          '03',
          '3 ',
          '\t3',
          '0x3',
          '',
          '1e1',
          '9'.repeat(20),
        ),
        ...lines(
          'Transfer-Encoding',
          'chunked',
          'Chunked ',
          'gzip, chunked',
          'identity',
          ',chunked',
          '\xa0chunked',
        ),
        ...lines('Connection', 'close', 'Close', 'a, close', 'upgrade'),
        ...[
          'Content-Length : 3\r\n',
          ' folded\r\n',
          'X: a\n',
          'X: a\rb\r\n',
          'X: \0\r\n',
          ': a\r\n',
          '\rA: b\r\n',
        ],
        ...['Upgrade: h2c\r\n', 'Host: a\r\n'],
      ],
    ),
    4,
  );

  const sizeSuffix = mostly(
    ['', '', ';x', ';x=y', ';z="a b"'],
    [' ', ';', ';x="a', ';x=\n', '\n', ' ;x', 'x'],
  );
  const chunk = fc
    .tuple(mostly(['', '', '000'], ['0'.repeat(15), ' ', '0x', '-', 'f'.repeat(16)]), content, sizeSuffix)
    .map(([prefix, text, suffix]) => `${prefix}${(text.length + 1).toString(16)}${suffix}\r\n${text}z\r\n`);
  const trailers = several(
    mostly(['X-Sum: 1\r\n'], ['Content-Length: 3\r\n', ' folded\r\n', 'X\r\n', 'X: a\n']),
    2,
  );
  const chunked = joined(
    oneOf('Transfer-Encoding: chunked\r\n\r\n'),
    several(chunk, 3),
    oneOf('0\r\n', '00;x\r\n'),
    trailers,
    oneOf('\r\n'),
  );
  const sized = content.map((text) => `content-length: ${text.length}\r\n\r\n${text}`);
  const body = fc.oneof(oneOf('\r\n'), sized, chunked);

  const request = joined(
    mostly(
      ['GET ', 'POST ', 'HEAD ', 'OPTIONS ', 'M-SEARCH ', '\r\nGET '],
      ['get ', 'CONNECT ', 'GET  ', '\nGET '],
    ),
    mostly(['/', '/a?b=c#d', '//%zz\\"<>{|}^`', 'http://a/'], ['*', '/\xe9', '/a b', '/a\tb']),
    mostly([' HTTP/1.1\r\n'], [' HTTP/1.0\r\n', ' HTTP/1.1\n', '\r\n', ' HTTP/2.0\r\n']),
    headers,
    body,
  );
  const response = joined(
    several(oneOf('HTTP/1.1 100 Continue\r\n\r\n', 'HTTP/1.1 103 Hints\r\nLink: a\r\n\r\n', '\r\n'), 2),
    mostly(['HTTP/1.1 '], ['HTTP/1.0 ', 'HTTP/2.0 ']),
    mostly(
      ['200 OK\r\n', '404 \r\n', '599\r\n', '200 \xe9\r\n'],
      ['204 No\r\n', '304 Same\r\n', '101 Up\r\n', '20 X\r\n'],
    ),
    headers,
    body,
    mostly([''], ['more', 'HTTP/1.1 200 OK\r\n\r\n']),
  );
  return { request, response };
}

/** Half of the messages get a byte put in, changed or taken out. */
const damaged = (message) =>
  fc
    .tuple(
      message,
      fc.boolean(),
      fc.noBias(fc.nat(9999)),
      fc.nat(1),
      oneOf('', ...'\r\n\t\0 :;,"#0159aF\x7f\x80'),
    )
    .map(([text, damage, place, removed, inserted]) => {
      const at = place % text.length;
      return damage ? text.slice(0, at) + inserted + text.slice(at + removed) : text;
    });

export const { request: validRequests, response: validResponses } = generators(false);
export const oddRequests = damaged(generators(true).request);
export const oddResponses = damaged(generators(true).response);
