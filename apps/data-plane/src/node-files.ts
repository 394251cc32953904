import { CertificateWatcher, ConfigWatcher, type Certificate, type FileConfig } from '@weir/node';
import type { Logger } from '@weir/runtime';
import type { Settings } from './settings';

/** The last good content of a node's files. The first process reads them, so that all workers use the same. */
export interface NodeFiles {
  config?: FileConfig;
  certificate?: Certificate;
}

export interface WatchedFiles {
  first: NodeFiles;
  /** Passes on each part that has been read again. */
  watch(onChange: (changed: NodeFiles) => void): void;
  reload(): Promise<void>;
}

export async function openNodeFiles(
  settings: Settings,
  log: Logger,
  configPath?: string,
): Promise<WatchedFiles> {
  const { WEIR_TLS_CERT: cert, WEIR_TLS_KEY: key } = settings;
  const config = configPath ? await ConfigWatcher.open(configPath, log) : undefined;
  const certificate = cert && key ? await CertificateWatcher.open(cert, key, log) : undefined;
  return {
    first: { config: config?.current, certificate: certificate?.current },
    watch(onChange) {
      void config?.watch(() => onChange({ config: config.current }));
      void certificate?.watch(() => onChange({ certificate: certificate.current }));
    },
    async reload() {
      await Promise.all([config?.reload(), certificate?.reload()]);
    },
  };
}
