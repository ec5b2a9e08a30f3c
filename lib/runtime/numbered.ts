const PAGE = 256;

/**
 * Items under consecutive numbers. One `Map` of them would do, but under heavy churn it keeps a chain of its old tables,
 * and V8 then takes every item for a long-lived one.
 */
export class Numbered<Item> {
  size = 0;
  /** The lowest number that has an item, or else `next`. */
  oldest = 0;
  /** The number of the next item. */
  next = 0;
  private readonly pages = new Map<number, { items: (Item | undefined)[]; size: number }>();

  add(item: Item): void {
    const index = Math.floor(this.next / PAGE);
    let page = this.pages.get(index);
    if (!page) this.pages.set(index, (page = { items: Array<Item | undefined>(PAGE), size: 0 }));
    page.items[this.next++ % PAGE] = item;
    page.size += 1;
    this.size += 1;
  }

  get(number: number): Item | undefined {
    return this.pages.get(Math.floor(number / PAGE))?.items[number % PAGE];
  }

  has(number: number): boolean {
    return this.get(number) !== undefined;
  }

  delete(number: number): void {
    const index = Math.floor(number / PAGE);
    const page = this.pages.get(index);
    if (page?.items[number % PAGE] === undefined) return;
    page.items[number % PAGE] = undefined;
    this.size -= 1;
    // The last page is kept until it has been used up.
    if (--page.size === 0 && (index + 1) * PAGE <= this.next) this.pages.delete(index);
    while (this.oldest < this.next && !this.has(this.oldest)) this.oldest += 1;
  }

  /** In order. Items may be deleted meanwhile. */
  *values(): Generator<Item> {
    for (const [index, { items }] of this.pages) {
      for (let at = Math.max(0, this.oldest - index * PAGE); at < PAGE && index * PAGE + at < this.next; at++)
        if (items[at] !== undefined) yield items[at] as Item;
    }
  }
}
