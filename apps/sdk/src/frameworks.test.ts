// What is particular to one framework.
import { Catch, Controller, Get, Injectable, Module, UseGuards } from '@nestjs/common';
import { APP_FILTER, NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { llm, openRawClient, waitFor } from '@weir/testing';
import express from 'express';
import Fastify from 'fastify';
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { connect } from 'node:http2';
import { connect as connectTcp } from 'node:net';
import { pipeline, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { createWeir } from '.';
import * as forExpress from './express';
import * as forFastify from './fastify';
import * as forFetch from './fetch';
import { RateLimitCost, SkipRateLimit, WEIR, WeirGuard, WeirModule } from './nest';
import { recordingLogger } from './test/fleet';

const byUser = { service: 'shop', rules: [{ name: 'all', by: 'user', limit: '10/day' }] };
const byEmail = {
  service: 'shop',
  attributes: { email: { body: 'email' } },
  rules: [{ name: 'all', by: 'attribute:email', limit: ['10/day', '5 concurrent'] }],
};
const byAddress = { service: 'shop', rules: [{ name: 'all', by: 'ip', limit: ['3/day', '1 concurrent'] }] };
const chat = {
  service: 'shop',
  rules: [{ name: 'all', by: 'all', unit: 'tokens', llmTokens: 'total', limit: '1000/30d' }],
};
const JSON_TYPE = { 'content-type': 'application/json' };
const remainingIn = (response) => response.headers.get('x-ratelimit-remaining');

let logger, closers;
beforeEach(() => {
  [logger, closers] = [recordingLogger(), []];
});
afterEach(() => Promise.all(closers.map((close) => close())));

async function open(config) {
  const weir = await createWeir({ config, logger });
  closers.push(() => weir.close());
  return weir;
}

describe('Express', () => {
  async function serve(...handlers) {
    const server = express()
      .use(...handlers)
      .listen(0, '127.0.0.1');
    closers.push(() => server.close().closeAllConnections());
    await once(server, 'listening');
    return `http://127.0.0.1:${server.address().port}`;
  }

  test.each(['json', 'text', 'raw'])(
    'finds the same caller behind the parser %s as before it',
    async (parser) => {
      const limit = forExpress.rateLimit(await open(byEmail));
      const parse = express[parser]({ type: '*/*' });
      const answer = (request, response) => response.json(request.body !== undefined);
      const init = {
        method: 'POST',
        headers: { ...JSON_TYPE, 'content-encoding': 'gzip' },
        body: gzipSync('{"email":"a"}'),
      };
      const responses = [
        await fetch(await serve(limit, parse, answer), init),
        await fetch(await serve(parse, limit, answer), init),
      ];
      expect(responses.map(remainingIn)).toEqual(['9', '8']);
      for (const response of responses) expect(await response.json()).toBe(true);
    },
  );

  test('leaves a large, a slow and an empty body to a handler that reads the stream', async () => {
    const url = await serve(forExpress.rateLimit(await open(byEmail)), (request, response) => {
      let size = 0;
      setImmediate(() =>
        request.on('data', ({ length }) => (size += length)).on('end', () => response.send(`<${size}>`)),
      );
    });
    const body = JSON.stringify({ email: 'a', padding: 'x'.repeat(3_000_000) });
    expect(await (await fetch(url, { method: 'POST', headers: JSON_TYPE, body })).text()).toBe(
      `<${body.length}>`,
    );
    const head = 'POST / HTTP/1.1\r\nHost: app\r\nTransfer-Encoding: chunked\r\n\r\n';
    const client = await openRawClient(new URL(url).port, `${head}0\r\n\r\n`);
    await client.received('<0>');
    client.send(`${head}5\r\n{"ema\r\n`);
    await fetch(url);
    client.send('8\r\nil":"a"}\r\n0\r\n\r\n');
    expect(await client.received('<13>')).toContain('X-RateLimit-Remaining: 8');
    client.socket.destroy();
  });

  test('no spelling of a path that Express routes escapes its rule', async () => {
    const rules = ['/login', '/graphql/*'].map((path, at) => ({
      name: `r${at}`,
      match: { path },
      by: 'all',
      limit: '0/day',
    }));
    const answer = (_, response) => response.end();
    const routes = express.Router().get('/login', answer).use('/graphql', answer);
    const urls = [
      await serve(routes),
      await serve(forExpress.rateLimit(await open({ service: 'shop', rules })), routes),
    ];
    for (const target of ['/LOGIN/', '/login\xa0', '/login\t', '/graphql/../x', '/graphql/%2e%2e']) {
      const statuses = [];
      for (const url of urls) {
        const socket = connectTcp(Number(new URL(url).port), '127.0.0.1');
        socket.write(`GET ${target} HTTP/1.0\r\n\r\n`, 'latin1');
        statuses.push(Number((await text(socket)).split(' ')[1]));
      }
      // Some releases of Node refuse such white space themselves.
      expect([target, statuses]).toEqual([target, statuses[0] === 400 ? [400, 400] : [200, 429]]);
    }
  });

  test("a parser's parts, bigints and cycles don't take a request out of its rules", async () => {
    const parts = { upload: Buffer.alloc(9) };
    parts.email = { type: 'field', value: '7', fields: parts };
    const cycle = {};
    cycle.self = cycle;
    const all = { name: 'any', by: 'all', limit: '100/day' };
    const limit = forExpress.rateLimit(await open({ ...byEmail, rules: [...byEmail.rules, all] }));
    let parsed;
    const parse = (request, _, next) => request.resume().on('end', () => ((request.body = parsed), next()));
    const url = await serve(parse, limit, (_, response) => response.end());
    const headers = [];
    for (const [value, body] of [
      [parts, new FormData()],
      [{ email: 7n }, '{}'],
      [cycle, '{}'],
    ]) {
      parsed = value;
      if (body instanceof FormData) body.set('email', '7');
      headers.push((await fetch(url, { method: 'POST', body })).headers.get('ratelimit'));
    }
    expect(headers).toEqual(
      [/r=9;.*r=99;/, /r=8;.*r=98;/, /r=97;/].map((each) => expect.stringMatching(each)),
    );
  });

  test('a body that the application has thrown away is a notice', async () => {
    const weir = await open(byEmail);
    const drain = (request, _, next) => request.resume().on('end', next);
    const url = await serve(drain, forExpress.rateLimit(weir), (_, response) => response.end());
    await fetch(url, { method: 'POST', body: 'email=a' });
    expect(weir.status().notices).toContainEqual(expect.objectContaining({ kind: 'unstated-attribute' }));
  });

  test('counts a request once that meets it twice, and each line of a repeated key', async () => {
    const weir = await open({ service: 'shop', rules: [{ name: 'all', by: 'apiKey', limit: '10/day' }] });
    const url = await serve(
      forExpress.rateLimit(weir, { cost: 3 }),
      forExpress.rateLimit(weir),
      (_, response) => response.end(),
    );
    const client = await openRawClient(
      new URL(url).port,
      'GET / HTTP/1.0\r\nX-Api-Key: a\r\nX-Api-Key: b\r\n\r\n',
    );
    await client.closed;
    expect(remainingIn(await fetch(url, { headers: { 'x-api-key': 'b' } }))).toBe('4');
    expect(logger.lines.filter((line) => line.includes('twice'))).toHaveLength(1);
  });

  test("passes on an error of the application's `trust proxy`, also when called from a callback", async () => {
    const limit = forExpress.rateLimit(await open(byAddress));
    const app = express().set('trust proxy', () => {
      throw new Error('no list of proxies');
    });
    app.use((request, response, next) => setImmediate(() => limit(request, response, next)));
    app.use((error, _request, response, _next) => response.status(500).end(error.message));
    const response = await fetch(await serve(app), { headers: { 'x-forwarded-for': '203.0.113.1' } });
    expect([response.status, await response.text()]).toEqual([500, 'no list of proxies']);
  });

  test('counts a request under its address after the application has stopped reading its body', async () => {
    const limit = forExpress.rateLimit(await open(byAddress));
    const app = express().set('trust proxy', 'loopback');
    app.post('/', (request, _, next) => {
      const refusing = new Writable({ write: (_chunk, _encoding, done) => done(new Error('too large')) });
      pipeline(request, refusing, () => next());
    });
    const url = await serve(app.use(limit, (request, response) => response.json(request.socket === null)));
    const headers = { 'x-forwarded-for': '203.0.113.1', connection: 'close' };
    const answers = [];
    for (const init of [{}, { method: 'POST', body: 'a' }, { method: 'POST', body: 'a' }, {}]) {
      const response = await fetch(url, { ...init, headers });
      answers.push([response.status, await response.json()]);
    }
    // The one slot is freed each time, and the three requests a day are one caller's.
    expect(answers).toMatchObject([
      [200, false],
      [200, true],
      [200, true],
      [429, { 'violated-policies': ['all'] }],
    ]);
  });

  test("keeps each request's async context, though it decides several together", async () => {
    const storage = new AsyncLocalStorage();
    const url = await serve(
      (request, _, next) => storage.run(request.url, next),
      forExpress.rateLimit(await open(byUser)),
      (_, response) => response.send(`<${storage.getStore()}>`),
    );
    const client = await openRawClient(
      new URL(url).port,
      ['/a', '/b'].map((path) => `GET ${path} HTTP/1.1\r\nHost: app\r\n\r\n`).join(''),
    );
    expect(await client.received('</b>')).toMatch(/<\/a>.*<\/b>/s);
  });

  test('reads an answer whose headers are given to writeHead, and says when setCosts is too late', async () => {
    const weir = await open(chat);
    let served;
    const url = await serve(forExpress.rateLimit(weir), (request, response) => {
      served = request;
      response.writeHead(200, ['Content-Type', 'application/json', 'Content-Encoding', 'gzip']);
      response.end(
        gzipSync(JSON.stringify(llm.chatCompletion(['Hi'], { input: 3, output: 4 }))).toString('hex'),
        'hex',
      );
    });
    await fetch(url);
    await waitFor('the charge', async () => (await weir.check({ cost: 0 })).limits[0].remaining === 993);
    weir.setCosts(served, { tokens: 1 });
    weir.setCosts(served, { tokens: NaN });
    expect(logger.lines.join()).toMatch(/Use weir.charge.*costs.tokens must be a whole number/);
  });
});

describe('Fastify', () => {
  test("is also a hook, for after the application's sign-in, and works with inject", async () => {
    const app = Fastify();
    const identify = ({ user }) => ({ user });
    app.addHook('preValidation', async (request) => void (request.user = request.query.user));
    app.addHook('preHandler', forFastify.rateLimit(await open(byUser), { identify }));
    app.get('/', () => 'ok');
    const remaining = [];
    for (const user of ['ann', 'bob', 'ann'])
      remaining.push((await app.inject(`/?user=${user}`)).headers['x-ratelimit-remaining']);
    expect(remaining).toEqual(['9', '9', '8']);
  });

  test('reads bodies and frees slots under inject and over HTTP/2', async () => {
    const weir = await open(byEmail);
    const appWith = (options) =>
      Fastify(options)
        .register(forFastify.rateLimit(weir))
        .post('/', ({ body }) => body.email);
    const [injected, http2] = [appWith({}), appWith({ http2: true })];
    const session = connect(await http2.listen({ host: '127.0.0.1', port: 0 }));
    closers.push(() => (session.destroy(), http2.close()));
    for (let count = 0; count < 5; count++) {
      expect((await injected.inject({ method: 'POST', url: '/', body: { email: 'a' } })).body).toBe('a');
      expect(await text(session.request({ ':method': 'POST', ...JSON_TYPE }).end('{"email":"a"}'))).toBe('a');
    }
    const look = async () =>
      (await weir.check({ attributes: { email: 'a' }, cost: 0 })).limits.map(({ remaining }) => remaining);
    await waitFor('free slots', async () => (expect(await look()).toEqual([0, 5]), true), 20_000);
  });
});

describe.each([ExpressAdapter, FastifyAdapter])('Nest on %p', (Adapter) => {
  async function serve(metadata) {
    @Module(metadata)
    class App {}
    const app = await NestFactory.create(App, new Adapter(), {
      logger: false,
      abortOnError: false,
      forceCloseConnections: true,
    });
    closers.push(() => app.close());
    await app.listen(0, '127.0.0.1');
    const url = await app.getUrl();
    return { app, get: (path) => fetch(url + path) };
  }

  test("skips and prices routes by decorators, and refuses past the application's filter", async () => {
    @Catch()
    class Filter {
      catch(_, host) {
        host.switchToHttp().getResponse().status(418).send();
      }
    }
    @Controller('shop')
    @RateLimitCost(2)
    class Shop {
      @Get('list') list() {}
      @Get('export') @RateLimitCost(7) @UseGuards(WeirGuard) export() {}
      @Get('health') @SkipRateLimit() health() {}
    }
    @Controller('open')
    @SkipRateLimit()
    class Open {
      @Get('page') page() {}
      @Get('form') @SkipRateLimit(false) form() {}
    }
    @Module({ providers: [{ provide: 'config', useValue: byUser }], exports: ['config'] })
    class Config {}
    const useFactory = async (config) => ({ config, logger, identify: () => ({ user: 'ann' }) });
    const { app, get } = await serve({
      imports: [WeirModule.forRootAsync({ imports: [Config], inject: ['config'], useFactory })],
      controllers: [Shop, Open],
      providers: [{ provide: APP_FILTER, useClass: Filter }],
    });
    const remaining = [];
    for (const path of ['/shop/list', '/shop/export', '/shop/health', '/open/page', '/open/form'])
      remaining.push(remainingIn(await get(path)));
    expect(remaining).toEqual(['8', '1', null, null, '0']);
    expect(await (await get('/shop/list')).json()).toMatchObject({
      status: 429,
      'violated-policies': ['all'],
    });
    expect(logger.lines).toEqual([]);
    await closers.pop()();
    expect(app.get(WEIR).status().ready).toBe(false);
  });

  test("without globalGuard, the guard goes after the application's own", async () => {
    @Injectable()
    class SignIn {
      canActivate(context) {
        context.switchToHttp().getRequest().user = { id: 'ann' };
        return true;
      }
    }
    @Controller()
    class Shop {
      @Get('limited') @UseGuards(SignIn, WeirGuard) limited() {}
      @Get('free') free() {}
    }
    const identify = ({ user }) => ({ user: user.id });
    const { get } = await serve({
      imports: [WeirModule.forRoot({ config: byUser, globalGuard: false, identify })],
      controllers: [Shop],
    });
    expect([remainingIn(await get('/limited')), remainingIn(await get('/free'))]).toEqual(['9', null]);
  });
});

test.each(['Express', 'Fastify'])(
  '%s: a client that hangs up during sign-in counts under its address',
  async (name) => {
    const weir = await open(byAddress);
    let served = 0;
    const signIn = (request, next) => {
      if (!request.headers['x-leaves']) return next();
      request.socket.once('close', () => next());
    };
    let server;
    if (name === 'Express') {
      server = express()
        .use((request, _, next) => signIn(request, next), forExpress.rateLimit(weir))
        .use((_, response) => response.end(String(++served)))
        .listen(0, '127.0.0.1');
      await once(server, 'listening');
    } else {
      const app = Fastify().addHook('onRequest', (request, _, done) => signIn(request, done));
      app.register(forFastify.rateLimit(weir)).get('/', async () => String(++served));
      await app.listen({ host: '127.0.0.1', port: 0 });
      server = app.server;
    }
    closers.push(() => server.close().closeAllConnections());
    const { port } = server.address();
    connectTcp(port, '127.0.0.1').end('GET / HTTP/1.1\r\nHost: shop\r\nX-Leaves: 1\r\n\r\n').resume();
    await waitFor('its handler', () => served === 1);
    expect((await fetch(`http://127.0.0.1:${port}`)).headers.get('ratelimit')).toContain('"all";r=1;');
  },
);

test('fetch: adds headers to an immutable response, and says once that there is no address', async () => {
  const handler = forFetch.rateLimit(await open(byUser), (_, { to }) => Response.redirect(to, 307));
  const request = new Request('http://app/');
  await handler(request, { to: 'http://app/next' });
  const response = await handler(request, { to: 'http://app/next' });
  expect([response.status, response.headers.get('location'), remainingIn(response)]).toEqual([
    307,
    'http://app/next',
    '8',
  ]);
  expect(logger.lines.filter((line) => line.includes('has no address'))).toHaveLength(1);
});
