import { messageOf, UserError, type Logger } from '@weir/runtime';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import { FileWatcher } from './file-watcher';

/** A certificate chain and its key, as PEM. It travels to the workers as JSON. */
export interface Certificate {
  cert: string;
  key: string;
}

type CertificateFiles = { certificate: Certificate; validTo: string } | { problem: string };

/** Follows the files of `WEIR_TLS_CERT` and `WEIR_TLS_KEY`. */
export class CertificateWatcher extends FileWatcher<CertificateFiles> {
  /** The last pair that was good. */
  current!: Certificate;

  private constructor(
    private readonly certPath: string,
    private readonly keyPath: string,
    private readonly log: Logger,
  ) {
    super();
  }

  static async open(certPath: string, keyPath: string, log: Logger): Promise<CertificateWatcher> {
    const watcher = new CertificateWatcher(certPath, keyPath, log);
    const files = await watcher.readFirst();
    if ('problem' in files) {
      throw new UserError(
        `WEIR_TLS_CERT and WEIR_TLS_KEY must name a PEM certificate and its key: ${files.problem}`,
      );
    }
    watcher.accept(files);
    return watcher;
  }

  protected list(): Promise<string[]> {
    return Promise.resolve([this.certPath, this.keyPath]);
  }

  protected async read(): Promise<CertificateFiles> {
    try {
      const [cert, key] = await Promise.all([
        readFile(this.certPath, 'utf8'),
        readFile(this.keyPath, 'utf8'),
      ]);
      // OpenSSL accepts an empty file, or a key of another type, and then fails every handshake.
      const leaf = new X509Certificate(cert);
      if (!leaf.checkPrivateKey(createPrivateKey(key)))
        return { problem: "the key is not the certificate's" };
      createSecureContext({ cert, key });
      return { certificate: { cert, key }, validTo: leaf.validTo };
    } catch (error) {
      return { problem: messageOf(error) };
    }
  }

  protected accept(files: CertificateFiles): void {
    const { certPath: path, log } = this;
    if ('problem' in files) {
      log.error(
        { path, ...files },
        "The changed certificate and key can't be used; the last good pair stays",
      );
      return;
    }
    this.current = files.certificate;
    log.info({ path, validTo: files.validTo }, 'Read the certificate');
  }
}
