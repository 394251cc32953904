import { Document, isCollection, isMap, isNode, isScalar, isSeq, visit, type Node } from 'yaml';
import { placeComments, type YamlComment } from '../comments/comment';

const MAX_INLINE_ITEMS = 8;

/** YAML as a person would lay it out, which every YAML reader reads back as the same data. */
export function toYaml(document: object, comments: YamlComment[] = []): string {
  const yaml = new Document(document, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  const placed = placeComments(comments, document);
  const commentedLists = new Set(placed.map(({ path }) => yaml.getIn(path.slice(0, -1), true)));
  visit(yaml, {
    Seq(_key, list) {
      list.flow =
        list.items.length <= MAX_INLINE_ITEMS && list.items.every(isScalar) && !commentedLists.has(list);
    },
  });
  for (const comment of placed) attach(yaml, comment);
  return yaml.toString({
    lineWidth: 0,
    flowCollectionPadding: false,
    // The default leaves an empty line of a comment without its `#`.
    commentString: (text) => text.replace(/^/gm, '#').replace(/^# $/gm, '#'),
  });
}

function attach(yaml: Document, { path, position, text: typed }: YamlComment): void {
  const text = typed || ' ';
  if (path.length === 0) {
    yaml[position === 'end' ? 'comment' : 'commentBefore'] = text;
    return;
  }
  const parent: unknown = yaml.getIn(path.slice(0, -1), true);
  const value: unknown = yaml.getIn(path, true);
  const key = isMap<Node>(parent)
    ? parent.items.find((pair) => isScalar(pair.key) && pair.key.value === path.at(-1))?.key
    : undefined;
  if (!isNode(value)) return;
  const start = key ?? value;
  const endOfLine = position === 'inline' ? lastOnLine(key, value) : undefined;
  if (endOfLine && !endOfLine.comment) endOfLine.comment = text;
  else start.commentBefore = start.commentBefore ? `${start.commentBefore}\n${text}` : text;
}

/** The node that ends the first line of a field, or of a list item if there is no key. */
function lastOnLine(key: Node | undefined, value: Node): Node | undefined {
  if (!isCollection(value) || (isSeq(value) && value.flow)) return value;
  const first = !key && isMap<Node, Node>(value) ? value.items[0] : undefined;
  return first?.value ? lastOnLine(first.key, first.value) : key;
}
