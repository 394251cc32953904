import { preflightHeaders } from './cors';

const asking = (names) => ({
  header: (name) => (name === 'access-control-request-method' ? 'PUT' : names),
});

it("repeats what a preflight asks for, unless that would overflow nginx's buffer", () => {
  const origin = 'https://app.example.com';
  expect(preflightHeaders(origin, asking('x-a,x-b'))).toEqual(expect.arrayContaining(['PUT', 'x-a,x-b']));
  expect(preflightHeaders(origin, asking('x-a,'.repeat(1500))).join('\r\n').length).toBeLessThan(1024);
});
