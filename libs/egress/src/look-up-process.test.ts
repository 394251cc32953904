// Only localhost is looked up, which needs no name server.
import { LookUpProcess } from './look-up-process';
import { withoutThreads } from './test/without-threads';

const resolver = new LookUpProcess();
afterAll(() => resolver.close());

test("a look-up needs none of this process's threads", async () => {
  expect(await withoutThreads(() => resolver.lookUp('localhost'))).toContain('127.0.0.1');
});

test('a look-up whose process dies fails, and the next starts another', async () => {
  resolver.close();
  const lookUp = resolver.lookUp('localhost');
  resolver.child.kill('SIGKILL');
  await expect(lookUp).rejects.toMatchObject({ code: 'EAI_AGAIN' });
  expect(await resolver.lookUp('localhost')).toContain('127.0.0.1');
});
