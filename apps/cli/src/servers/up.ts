import { startControlPlane } from '@weir/control-plane';
import { createEmbeddedDataPlane, startDataPlane } from '@weir/data-plane';
import { demoQuota, startDemoApi } from '../demo/demo-api';
import { shopQuota, startDemoTraffic } from '../demo/demo-traffic';
import { assetsDirectory } from './assets';
import type { ServerProcess } from './signals';

export interface UpOptions {
  demo?: boolean;
  traffic?: boolean;
}

export async function up({ log, attach }: ServerProcess, { demo, traffic }: UpOptions): Promise<void> {
  const environment = { ...process.env };
  // So that a newcomer can play several callers from one machine.
  if (demo) environment.WEIR_TRUSTED_PROXIES ||= '127.0.0.0/8,::1';

  const embedded = environment.REDIS_URL?.trim() ? undefined : createEmbeddedDataPlane(environment, log);
  const controlPlane = await startControlPlane({
    environment,
    assetsDirectory,
    log,
    localNode: embedded?.localNode,
    localUsage: embedded?.localUsage,
  });
  try {
    if (demo) {
      const upstream = await startDemoApi(environment);
      await controlPlane.publishIfEmpty(demoQuota(upstream));
      if (traffic) await controlPlane.publishIfEmpty(shopQuota(upstream));
    }
    const dataPlane = await (embedded?.start() ?? startDataPlane({ environment, log }));
    const stopTraffic = traffic ? startDemoTraffic(dataPlane.checkUrl, log) : undefined;
    attach({
      reload: () => dataPlane.reload(),
      async close() {
        await stopTraffic?.();
        await dataPlane.close();
        await controlPlane.close();
      },
    });

    const { setupLink, url } = controlPlane;
    const { proxyUrl, checkUrl } = dataPlane;
    const welcome = [
      '',
      'Weir is up. Ctrl+C stops it.',
      `  Console    ${setupLink ? `${setupLink}\n             (this link creates the first admin, and works once)` : url}`,
      `  Proxy      ${proxyUrl}`,
      `  Decisions  ${checkUrl}`,
      ...(demo ? ['', 'Try this until it answers 429:', `  curl -i ${proxyUrl}/demo/hello`] : []),
      ...(traffic
        ? ['', 'Made-up customers are calling the service demo-shop. Watch them under its Usage.']
        : []),
      '',
    ];
    console.error(welcome.join('\n'));
  } catch (error) {
    await controlPlane.close();
    throw error;
  }
}
