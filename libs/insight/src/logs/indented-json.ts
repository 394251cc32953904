const MAX_OBJECT_LENGTH = 65_536;
/** The lists in which the command lines of AWS and Azure print entries. */
const ENTRY_LIST = /^"(?:events|records)": ?\[$/;

/** Joins the lines of indented JSON objects, as `gcloud logging read --format json` and `jq` print them. */
export class IndentedJson {
  private text: string | undefined;
  private indent = 0;

  /** Whether the line begins an object, or belongs to the one that is open. */
  takes(line: string): boolean {
    return this.text !== undefined || line === '{';
  }

  /** Returns the joined text once the object ends, also if it was cut short. */
  add(line: string, indent: number): string | undefined {
    if (this.text === undefined) {
      this.text = line;
      this.indent = indent;
      return undefined;
    }
    const isList = this.text === '{' && ENTRY_LIST.test(line);
    const text = this.text + line;
    const isOver = indent <= this.indent || text.length > MAX_OBJECT_LENGTH;
    this.text = isList || isOver ? undefined : text;
    // The line that ends a cut object may be the next object's first, or a whole entry.
    if (isOver && line === '{') this.add(line, indent);
    return isOver ? (line.startsWith('}') || line === '{' ? text : line) : undefined;
  }
}
