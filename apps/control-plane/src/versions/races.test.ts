import { quota, servicePath, statusesOf, useControlPlanes } from '../../test/fixtures';

// The two start together, so they also race to migrate the empty database.
const running = useControlPlanes(2);

/** Sends `count` requests at once, in turn to each control plane. */
const race = (count, send) =>
  Promise.all(Array.from({ length: count }, (_, index) => send(running.planes[index % 2], index)));
const proposeMany = (service, count) =>
  race(count, ({ admin }) => admin.post(`${servicePath(service)}/versions`, { config: quota(service) }));

test('parallel proposals get consecutive numbers, and exactly one of them goes live', async () => {
  const proposals = await proposeMany('shop', 8);
  expect(proposals.map(({ body }) => body.version).sort()).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  const answers = await race(8, ({ admin }, index) =>
    admin.post(`${servicePath('shop')}/versions/${index + 1}/publish`),
  );
  expect(statusesOf(answers)).toEqual([200, ...Array(7).fill(409)]);
  expect((await running.planes[0].admin.get('/audit?action=version.publish')).body.items).toHaveLength(1);
});

test('of parallel approvals and rejections, one rejection holds', async () => {
  await proposeMany('vote', 1);
  const { token } = await running.planes[0].as('ops');
  const answers = await race(6, (plane, index) =>
    plane.withToken(token).post(`${servicePath('vote')}/versions/1/${index < 3 ? 'approve' : 'reject'}`),
  );
  expect(statusesOf(answers.slice(3))).toEqual([200, 409, 409]);
  expect(statusesOf(answers.slice(0, 3)).slice(1)).toEqual([409, 409]);
  expect((await running.planes[0].admin.get(`${servicePath('vote')}/versions/1`)).body.state).toBe(
    'rejected',
  );
});

test('a rollback or retirement acts only on the live version that its sender saw', async () => {
  const { admin, publish } = running.planes[0];
  await publish(quota('seen'));
  await publish(quota('seen', '9/min'));
  const rollBack = (client, liveVersion) =>
    client.post(`${servicePath('seen')}/rollback`, { to: 1, liveVersion });
  const retire = (liveVersion) => admin.delete(`${servicePath('seen')}?liveVersion=${liveVersion}`);

  expect(statusesOf(await race(4, (plane) => rollBack(plane.admin, 2)))).toEqual([201, 409, 409, 409]);
  expect((await retire(2)).body).toMatchObject({
    code: 'live-changed',
    detail: expect.stringContaining('Version 3'),
  });
  expect((await retire(3)).status).toBe(204);
  expect((await rollBack(admin, 3)).body.detail).toContain('retired');
  expect((await rollBack(admin, 0)).body.version).toBe(4);
});

test('parallel rollbacks each build on the last', async () => {
  await running.planes[0].publish(quota('back'));
  const answers = await race(4, ({ admin }) => admin.post(`${servicePath('back')}/rollback`, { to: 1 }));
  expect(answers.map(({ body }) => `${body.baseVersion}→${body.version}`).sort()).toEqual([
    '1→2',
    '2→3',
    '3→4',
    '4→5',
  ]);
});

test('of services that want one host and prefix, however spelled, one gets it', async () => {
  const spellings = [
    { hosts: ['api.example.com'], pathPrefix: '/v1' },
    { hosts: ['API.example.com.'], pathPrefix: '/V1/' },
    { hosts: ['other.example.com', 'api.example.com'], pathPrefix: '/v%31' },
  ];
  const answers = await race(3, (plane, index) =>
    plane.publish(quota(`rival-${index}`, '1/s', { ...spellings[index], upstream: 'http://127.0.0.1:9000' })),
  );
  expect(statusesOf(answers)).toEqual([200, 409, 409]);
});

test('a change whose audit entry fails does not happen', async () => {
  const [plane] = running.planes;
  await proposeMany('unaudited', 1);
  await plane.sql(`ALTER TABLE "AuditEntry" ADD CONSTRAINT broken CHECK (false) NOT VALID`);
  const { status } = await plane.admin.post(`${servicePath('unaudited')}/versions/1/publish`);
  await plane.sql(`ALTER TABLE "AuditEntry" DROP CONSTRAINT broken`);
  expect(status).toBe(500);
  expect((await plane.admin.get(servicePath('unaudited'))).body.liveVersion).toBeNull();
});

describe('the database itself refuses', () => {
  const version = (number) =>
    `number = ${number} AND "serviceId" = (SELECT id FROM "Service" WHERE name = 'held')`;
  beforeAll(async () => {
    await running.planes[0].publish(quota('held'));
    await proposeMany('held', 1);
  });

  test.each([
    ['a changed document', `UPDATE "Version" SET config = '{}' WHERE ${version(2)}`, /never changes/],
    ['a step back', `UPDATE "Version" SET state = 'proposed' WHERE ${version(1)}`, /from live to proposed/],
    [
      'a second live version',
      `UPDATE "Version" SET state = 'live', "publisherId" = "authorId" WHERE ${version(2)}`,
      /one_live/,
    ],
    [
      'approval by the author',
      `UPDATE "Version" SET state = 'approved', "reviewerId" = "authorId" WHERE ${version(2)}`,
      /by_another/,
    ],
    ['a deleted version', `DELETE FROM "Version" WHERE ${version(2)}`, /kept/],
    ['an edited audit entry', `UPDATE "AuditEntry" SET action = 'nothing'`, /kept/],
  ])('%s', async (_, statement, reason) => {
    await expect(running.planes[0].sql(statement)).rejects.toThrow(reason);
  });
});
