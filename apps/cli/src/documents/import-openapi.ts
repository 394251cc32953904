import { formatProblem, importOpenApi, MAX_OPENAPI_BYTES, toYaml, type Problem } from '@weir/policy';
import { readBounded, UserError } from '@weir/runtime';
import { referencedFiles } from './referenced-files';

export interface ImportFlags {
  service: string;
  limit?: string;
  by?: string;
  json?: boolean;
}

export async function printImport(file: string, { service, limit, by, json }: ImportFlags): Promise<void> {
  const { document, problems, warnings } = await importOpenApi(await readBounded(file, MAX_OPENAPI_BYTES), {
    service,
    limit,
    by: by?.includes(',') ? by.split(',') : by,
    readFile: referencedFiles(file),
  });
  const describe = (problem: Problem): string => {
    const flag = /^(service|limit|by)\b/.exec(problem.path)?.[0];
    return flag ? `--${flag}: ${problem.message}` : formatProblem(problem, file);
  };
  if (!document) throw new UserError(problems.map(describe).join('\n'));
  for (const { message } of warnings) console.error(`warning: ${message}`);
  console.log(json ? JSON.stringify(document, null, 2) : toYaml(document).trimEnd());
}
