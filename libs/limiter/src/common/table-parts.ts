/** How many parts each call of `largest` compares with the largest so far, in turn. */
const COMPARED_PER_CALL = 8;

/** A bounded table in named parts, such as one for each tenant. A full table evicts from the largest, whoever is adding. */
export class TableParts<Part extends { readonly size: number }> {
  private readonly parts = new Map<string, Part>();
  private turn = this.parts.entries();
  private largestSoFar: Part | undefined;

  constructor(private readonly createPart: () => Part) {}

  /** Don't keep an empty part: `largest` may drop it. */
  of(name: string): Part {
    let part = this.parts.get(name);
    if (!part) this.parts.set(name, (part = this.createPart()));
    return part;
  }

  /** The part to evict from, so that the one named `growing` can have one more entry. Some part must have entries. */
  largest(growing: string): Part {
    let largest = this.largestSoFar;
    const own = this.parts.get(growing);
    if (own && own.size >= (largest?.size ?? 0)) largest = own;
    for (let left = Math.min(COMPARED_PER_CALL, this.parts.size); left > 0 || !largest?.size; left--) {
      const [name, part] = this.nextInTurn();
      if (part.size === 0) this.parts.delete(name);
      else if (part.size > (largest?.size ?? 0)) largest = part;
    }
    return (this.largestSoFar = largest);
  }

  private nextInTurn(): [string, Part] {
    return this.turn.next().value ?? (this.turn = this.parts.entries()).next().value!;
  }
}
