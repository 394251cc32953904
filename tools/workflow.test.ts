import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';

const read = (path) => readFileSync(join(__dirname, '..', path), 'utf8');

test('the workflow tests the oldest supported Node, and the one in the image', () => {
  const { strategy, container } = parse(read('.github/workflows/test.yml')).jobs.test;
  const oldest = /\d+/.exec(JSON.parse(read('package.json')).engines.node)[0];
  const shipped = [...read('Dockerfile').matchAll(/^FROM node:(\d+)/gm)].map(([, major]) => major);
  expect(strategy.matrix.node.map(String)).toEqual([...new Set([oldest, ...shipped])]);
  expect(container.image).toContain('node:${{ matrix.node }}');
});
