import { $RefParser, type $Refs } from '@apidevtools/json-schema-ref-parser';
import { MAX_OPENAPI_BYTES, parseOpenApiFile, type FileReader } from '@weir/policy';
import { readBounded } from '@weir/runtime';
import { statSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';

/** Reads the local files that the description in `root` refers to, each once and only when it is needed. */
export function referencedFiles(root: string): FileReader {
  const files = new Map<string, $Refs>();
  let bytesLeft = MAX_OPENAPI_BYTES;

  async function load(file: string): Promise<$Refs> {
    // Reading a pipe or a device might never end.
    if (statSync(file, { throwIfNoEntry: false })?.isFile() === false)
      throw new Error(`${file} is not a file.`);
    const content = await readBounded(file, bytesLeft);
    bytesLeft -= content.length;
    if (bytesLeft < 0) throw new Error('The files are larger than 20 MB together.');
    // The library's own readers stay off: they would fetch URLs, and follow the references in schemas too.
    const value = parseOpenApiFile(content);
    if (typeof value !== 'object' || value === null)
      throw new Error('It leads nowhere: the file has no fields.');
    return $RefParser.resolve(file, value, { resolve: { external: false } });
  }

  return async (reference, from = root) => {
    const url = new URL(reference, pathToFileURL(from));
    if (url.protocol !== 'file:' || url.host !== '') {
      throw new Error(
        'Weir reads nothing over the network. Save the file beside the description, and refer to that.',
      );
    }
    const file = fileURLToPath(url);
    const refs = files.get(file) ?? (await load(file));
    files.set(file, refs);
    try {
      return { value: refs.get(url.hash || '#', { resolve: { external: false } }), file };
    } catch (error) {
      throw new Error('It leads nowhere.', { cause: error });
    }
  };
}
