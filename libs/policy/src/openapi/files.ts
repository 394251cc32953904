import { capped } from '../document/problem';
import { tooManyValues } from '../document/size';
import { exceeds, textOf } from '../files/source';
import { isTooDense, readYaml } from '../files/yaml-source';
import { ImportError } from './import-error';

export const MAX_OPENAPI_BYTES = 20 * 1024 * 1024;
const MAX_OPENAPI_VALUES = 400_000;

/** The data of a description, or of a file that it refers to. Throws an error that names what is wrong. */
export function parseOpenApiFile(content: string | Uint8Array): unknown {
  if (exceeds(content, MAX_OPENAPI_BYTES))
    throw ImportError.because('Is larger than 20 MB. Split the description.');
  const text = textOf(content);
  if (isTooDense(text, MAX_OPENAPI_VALUES)) throw ImportError.because(tooManyValues(MAX_OPENAPI_VALUES));
  try {
    // Several times faster than the YAML parser, which reads everything else and says where a mistake is.
    return JSON.parse(text);
  } catch {
    const limits = { maxAliasedBytes: MAX_OPENAPI_BYTES, maxValues: MAX_OPENAPI_VALUES };
    const { documents, problems, isList } = readYaml(text, limits);
    if (problems.length > 0) throw new ImportError(capped(problems));
    return isList ? documents.map(({ value }) => value) : documents[0]?.value;
  }
}
