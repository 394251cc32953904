import type { Command } from 'commander';
import type { ImportFlags } from './import-openapi';

export function register(program: Command): void {
  program
    .command('validate')
    .description('check quota documents, and name every problem with its line')
    .argument('<paths...>', 'YAML, JSON or .rules files, or folders of them')
    .option('--json', 'print the result as JSON')
    .action(async (paths: string[], flags: { json?: boolean }) => {
      const { validate } = await import('./validate');
      await validate(paths, flags);
    });

  program
    .command('import')
    .description('write a quota document from another format')
    .command('openapi')
    .description('print a quota document with one rule for each method of an API')
    .argument('<file>', 'an OpenAPI 2 or 3 description, in YAML or JSON')
    .requiredOption('--service <name>', "the service's name")
    .option('--limit <limit>', "each rule's limit (default: 60/min)")
    .option('--by <by>', "what to count by, comma-separated (default: the security scheme's key, else ip)")
    .option('--json', 'print JSON in place of YAML')
    .action(async (file: string, flags: ImportFlags) => {
      const { printImport } = await import('./import-openapi');
      await printImport(file, flags);
    });

  program
    .command('schema')
    .description("print the quota document's JSON Schema, for editors")
    .option('--json', 'the schema is JSON either way')
    .action(async () => {
      const { quotaJsonSchema } = await import('@weir/policy');
      console.log(JSON.stringify(quotaJsonSchema(), null, 2));
    });
}
