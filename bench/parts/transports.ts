// What else a proxy spends time on: TLS, opening connections, and large bodies.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { startNginxLua, startUpstream } from '../contenders/nginx';
import { install, startNode, stopControlPlane } from '../contenders/weir';
import { underLoad, type CertificateFiles } from '../rig/measure';
import { figure, rough, table } from '../rig/report';
import { MEGABYTE, mixedRequests, ordinaryRequest } from '../rig/requests';
import { interleave, median, medianRatio } from '../rig/rounds';
import type { Run } from '../rig/run';
import { BUSY, quotaDocument } from '../workloads';

const closing = ordinaryRequest(BUSY, 'item').replace('\r\n', '\r\nConnection: close\r\n');

const CASES: { title: string; requests: string[]; tls?: true }[] = [
  { title: 'The mix over TLS', requests: mixedRequests(BUSY), tls: true },
  { title: 'A new connection for each request', requests: [closing] },
  { title: 'A new TLS connection for each request', requests: [closing], tls: true },
  { title: '1 MB downloads', requests: [ordinaryRequest(BUSY, 'file')] },
  { title: '1 MB uploads', requests: [ordinaryRequest(BUSY, 'item', { bytes: MEGABYTE })] },
];

function makeCertificate(directory: string): CertificateFiles {
  const files = { cert: join(directory, 'cert.pem'), key: join(directory, 'key.pem') };
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench';
  execFileSync('openssl', [...request.split(' '), '-keyout', files.key, '-out', files.cert], {
    stdio: 'pipe',
  });
  return files;
}

export async function transports({ lab, report, effort }: Run): Promise<void> {
  const upstream = await startUpstream(lab);
  const certificate = makeCertificate(lab.directory());
  const installation = await install(lab, quotaDocument(upstream));
  const plain = [await startNode(lab, installation), await startNginxLua(lab, upstream)];
  const secure = [
    await startNode(lab, installation, { WEIR_TLS_CERT: certificate.cert, WEIR_TLS_KEY: certificate.key }),
    await startNginxLua(lab, upstream, certificate),
  ];
  await stopControlPlane(installation);

  const rows: string[][] = [];
  for (const { title, requests, tls } of CASES) {
    const cases = (tls ? secure : plain).map((each) => underLoad(lab, each, 'proxy', BUSY, requests));
    const [weir = [], nginx = []] = await interleave(title, cases, { ...effort, seconds: 1 });
    rows.push([
      title,
      ...[weir, nginx].map((rounds) => rough(median(rounds, 'perSecond'))),
      `${figure(medianRatio(weir, nginx), 2)}×`,
      ...[weir, nginx].map((rounds) => figure(median(rounds, 'cpuMicroseconds'))),
    ]);
  }
  const head = [
    '100 callers',
    'Weir, requests/s',
    'nginx + Lua + Redis',
    'Ratio',
    'Weir, CPU µs',
    'nginx, CPU µs',
  ];
  report.section('TLS, new connections and large bodies', table(head, rows));
}
