import { createEmbeddedDataPlane, startDataPlane } from '@weir/data-plane';
import { demoQuota, startDemoApi } from '../demo/demo-api';
import { shopQuota, startDemoTraffic } from '../demo/demo-traffic';
import { ControlPlaneProcess } from './control-plane-process/parent';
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
  const controlPlane = new ControlPlaneProcess({ environment, log, local: embedded });
  const { setupLink, url } = await controlPlane.start();
  try {
    if (demo) {
      const upstream = await startDemoApi(environment);
      await controlPlane.publishIfEmpty(demoQuota(upstream));
      if (traffic) await controlPlane.publishIfEmpty(shopQuota(upstream));
    }
    const starting = embedded?.start() ?? startDataPlane({ environment, log });
    const serving = starting.then((dataPlane) => {
      const stopTraffic = traffic ? startDemoTraffic(dataPlane.checkUrl, log) : undefined;
      async function close(): Promise<void> {
        await stopTraffic?.();
        // The node goes first, so that its last usage report is stored.
        await dataPlane.close().finally(() => controlPlane.close());
      }
      return { ...dataPlane, close };
    });
    // The first worker takes requests while the others are still starting.
    attach(serving);

    const { proxyUrl, checkUrl } = await serving;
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
