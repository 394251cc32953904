import { fingerprint, toYaml } from '@weir/policy';
import { databaseText, quota, servicePath, useControlPlanes } from '../../test/fixtures';

const running = useControlPlanes();
let plane, admin;
beforeAll(async () => {
  [plane] = running.planes;
  admin = await plane.as('admin');
});

const shop = servicePath('shop');
const propose = async (body) => (await admin.post(`${shop}/versions`, body)).body.version;
const publish = (version) => admin.post(`${shop}/versions/${version}/publish`);
async function yamlOf(path) {
  const { config, yamlComments } = (await admin.get(shop + path)).body;
  return toYaml(config, yamlComments);
}
const yaml = (overrides) => `# Shop

service: shop
rules:
  # Search
  - name: search
    by: apiKey
    limit: 1/s
    overrides:
${overrides.map(([key, note]) => `      - callers: [${key}] # ${note}\n        limit: 9/s\n`).join('')}`;

test('comments last through JSON changes, a redo and a rollback, and no key in one is stored', async () => {
  const [first, second, third] = ['banana', 'cherry', 'damson'].map((key) => fingerprint(key));
  await publish(await propose({ config: yaml([['banana', 'Acme has banana']]) }));
  const acme = [first, `Acme has ${first}`];
  expect(await yamlOf('')).toBe(yaml([acme]));

  const stale = await propose({ config: yaml([acme, ['cherry', 'Globex']]) });
  const { config } = (await admin.get(shop)).body;
  config.rules[0].overrides.unshift({ callers: ['damson'], limit: '9/s' });
  await publish(await propose({ config }));
  const { version } = (await admin.post(`${shop}/versions/${stale}/redo`)).body;
  expect(await yamlOf(`/versions/${version}`)).toBe(
    yaml([[third, ''], acme, [second, 'Globex']]).replace(' # \n', '\n'),
  );

  await publish(
    await propose({
      config: quota('shop'),
      yamlComments: [{ path: [], position: 'end', text: 'damson left' }],
    }),
  );
  const { yamlComments } = (await admin.get(`${shop}/versions/5/diff`)).body;
  expect([yamlComments.before.length, yamlComments.after]).toEqual([
    3,
    [{ path: [], position: 'end', text: `${third} left` }],
  ]);
  await admin.post(`${shop}/rollback`, { to: 1 });
  expect(await yamlOf('')).toBe(yaml([acme]));
  expect(await databaseText(plane)).not.toMatch(/banana|cherry|damson/);
});
