import { Document, isScalar, visit } from 'yaml';

const MAX_INLINE_ITEMS = 8;

/** YAML as a person would lay it out, which every YAML reader reads back as the same data. */
export function toYaml(document: object): string {
  const yaml = new Document(document, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  visit(yaml, {
    Seq(_key, list) {
      list.flow = list.items.length <= MAX_INLINE_ITEMS && list.items.every(isScalar);
    },
  });
  return yaml.toString({ lineWidth: 0, flowCollectionPadding: false });
}
