import { scratchDirectory, startPostgres } from '@weir/testing';
import { execFile, execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { pino } from 'pino';
import { runSql, startTestControlPlane } from '../../test/control-plane';
import { readControlPlaneSettings } from '../settings';
import { serverConnection } from './server-connection';

const directory = scratchDirectory();
const file = (name) => join(directory.path, name);
let withTls, withoutTls;

function makeCertificate(name, ...more) {
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name}`;
  execFileSync(
    'openssl',
    [...request.split(' '), '-keyout', file(`${name}.key`), '-out', file(`${name}.crt`), ...more],
    { stdio: 'pipe' },
  );
}

beforeAll(async () => {
  const signed = ['-CA', file('authority.crt'), '-CAkey', file('authority.key')];
  makeCertificate('authority');
  makeCertificate('other');
  makeCertificate('server', ...signed, '-addext', 'subjectAltName=DNS:localhost');
  makeCertificate('certified', ...signed);
  const files = {
    ...Object.fromEntries(
      ['server.crt', 'server.key', 'authority.crt'].map((name) => [name, readFileSync(file(name), 'utf8')]),
    ),
    'postgresql.auto.conf': "ssl = on\nssl_ca_file = 'authority.crt'",
    'pg_hba.conf': [
      'host all weir all trust',
      'hostssl all encrypted all trust',
      'hostnossl all plain all trust',
      'hostssl all certified all cert',
    ].join('\n'),
  };
  [withTls, withoutTls] = await Promise.all([startPostgres({ files }), startPostgres()]);
  await runSql(
    urlOf(''),
    'CREATE USER encrypted SUPERUSER; CREATE USER plain SUPERUSER; CREATE USER certified SUPERUSER',
  );
});
afterAll(async () => {
  await Promise.all([withTls.stop(), withoutTls.stop()]);
  directory.remove();
});

// The server's certificate names localhost, and not its address.
function urlOf(query, { user = 'weir', host = '127.0.0.1', tls = true } = {}) {
  const parameters = query.replace(/\w+\.(crt|key)/g, file);
  return `postgres://${user}@${host}:${(tls ? withTls : withoutTls).port}/postgres?${parameters}`;
}

const ENCRYPTION =
  "SELECT CASE WHEN ssl THEN 'tls' ELSE 'plain' END AS how FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

async function weirConnects(url, environment = {}) {
  const connection = await serverConnection(
    url,
    readControlPlaneSettings(environment),
    pino({ level: 'silent' }),
  );
  const pool = await connection.adapter.connect();
  const { rows } = await pool.queryRaw({ sql: ENCRYPTION, args: [], argTypes: [] });
  await pool.dispose();
  return rows[0][0];
}

async function psqlConnects(url, environment = {}) {
  const psql = join(execFileSync('pg_config', ['--bindir'], { encoding: 'utf8' }).trim(), 'psql');
  return (
    await promisify(execFile)(psql, [url, '-wXAtc', ENCRYPTION], {
      env: { HOME: directory.path, ...environment },
    })
  ).stdout.trim();
}

test.each([
  ['', {}, 'tls'],
  ['', { tls: false }, 'plain'],
  ['sslmode=disable', {}, 'plain'],
  ['sslmode=disable', { user: 'encrypted' }, 'refused'],
  ['sslmode=allow', {}, 'plain'],
  ['sslmode=allow', { user: 'encrypted' }, 'tls'],
  ['sslmode=prefer', { user: 'plain' }, 'plain'],
  ['sslmode=require', {}, 'tls'],
  ['sslmode=require', { tls: false }, 'refused'],
  ['sslmode=require&sslrootcert=authority.crt', {}, 'tls'],
  ['sslmode=require&sslrootcert=other.crt', {}, 'refused'],
  ['sslmode=verify-ca', {}, 'refused'],
  ['sslmode=verify-ca&sslrootcert=authority.crt', {}, 'tls'],
  ['sslmode=verify-ca&sslrootcert=other.crt', {}, 'refused'],
  ['sslmode=verify-full', { host: 'localhost' }, 'refused'],
  ['sslmode=verify-full&sslrootcert=authority.crt', {}, 'refused'],
  ['sslmode=verify-full&sslrootcert=authority.crt', { host: 'localhost' }, 'tls'],
  ['sslmode=require', { user: 'certified' }, 'refused'],
  ['sslmode=require&sslcert=certified.crt&sslkey=certified.key', { user: 'certified' }, 'tls'],
  ['sslmode=required', {}, 'refused'],
  ['', { environment: { PGSSLMODE: 'disable' } }, 'plain'],
  ['', { environment: { PGSSLMODE: 'require' }, tls: false }, 'refused'],
  ['sslmode=require', { environment: { PGSSLMODE: 'disable' } }, 'tls'],
  ['', { environment: { PGSSLMODE: 'verify-ca', PGSSLROOTCERT: file('authority.crt') } }, 'tls'],
])('?%s with %j is %s, as for psql', async (query, options, expected) => {
  const outcomes = [weirConnects, psqlConnects].map((connects) =>
    connects(urlOf(query, options), options.environment).catch(() => 'refused'),
  );
  expect(await Promise.all(outcomes)).toEqual([expected, expected]);
});

test.each([
  ['sslmode=verify-full', /certificate.*Check the host, sslmode and sslrootcert in DATABASE_URL\.$/],
  ['sslmode=require&sslrootcert=missing.crt', /^Cannot read the sslrootcert of DATABASE_URL: .*missing\.crt/],
  ['sslmode=require&sslrootcert=system', /needs sslmode=verify-full/],
  ['sslmode=on', /must be one of disable, allow/],
])('?%s fails with its cause', async (query, message) => {
  await expect(weirConnects(urlOf(query))).rejects.toThrow(message);
});

test('a control plane runs on sslmode=require with a private authority, and warns of nothing', async () => {
  const warnings = jest.spyOn(process, 'emitWarning');
  const plane = await startTestControlPlane({
    DATABASE_URL: urlOf('sslmode=require', { user: 'encrypted' }),
  });
  const { status } = await plane.admin.get('/services').finally(() => plane.close());
  expect(status).toBe(200);
  expect(warnings).not.toHaveBeenCalled();
});
