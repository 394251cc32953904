import type { Command } from 'commander';
import type { ReplayFlags } from './replay';

export function register(program: Command): void {
  program
    .command('replay')
    .description('show what a quota file would have done to the requests in an access log')
    .argument('<file>', 'a quota file, or a folder of them')
    .argument('<log>', 'the access log of a proxy, load balancer or CDN, gzipped or not; - for stdin')
    .option('--against <file>', 'another quota file, to compare it with')
    .option('--service <name>', "the service that the log is of, where its lines don't tell")
    .option('--location <name>', 'the location that the log is from, for overrides')
    .option('--json', 'print JSON')
    .action(async (file: string, log: string, flags: ReplayFlags) =>
      (await import('./replay')).replay(file, log, flags),
    );
}
