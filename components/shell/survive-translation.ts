/*
 * Chrome's translator swaps text nodes for <font> elements. React still holds the originals, so it would write new
 * figures to nodes that nobody sees, and throw when it removes one or inserts before it.
 *
 * So each translated element's own children are remembered, and put back as soon as React touches it or one of
 * them. The translator then sees new text, and translates that. An untranslated page's nodes are never altered.
 */

interface Original {
  children: Node[];
  /** What a text node held before the translator joined its neighbours' text to it. */
  texts: Map<Node, string>;
  watcher: MutationObserver;
}

const originals = new WeakMap<Element, Original>();

/** With `textContent`, these are all the ways in which React changes an element's children. */
const METHODS = ["appendChild", "insertBefore", "removeChild"] as const;

const isTranslation = (node: Node): boolean => node.nodeName === "FONT";

function restore(parent: Element, changes: MutationRecord[] = []): void {
  const original = originals.get(parent);
  if (!original) return;
  const { children, texts, watcher } = original;
  originals.delete(parent);
  for (const name of [...METHODS, "textContent"]) Reflect.deleteProperty(parent, name);
  for (const { target } of [...changes, ...watcher.takeRecords()]) texts.delete(target);
  watcher.disconnect();
  for (const [node, text] of texts) node.nodeValue = text;

  const own = new Set(children);
  for (const node of [...parent.childNodes]) if (!own.has(node)) node.remove();
  // A node that is in its place is not moved, so that it keeps the focus.
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/** The children that `parent` had before these changes. */
function childrenBefore(parent: Element, changes: MutationRecord[]): Node[] {
  let children: Node[] = [...parent.childNodes];
  for (const { addedNodes, removedNodes, previousSibling } of changes.toReversed()) {
    const added = new Set<Node>(addedNodes);
    children = children.filter((child) => !added.has(child));
    children.splice(previousSibling ? children.indexOf(previousSibling) + 1 : 0, 0, ...removedNodes);
  }
  return children;
}

function remember(parent: Element, children: Node[], oldTexts: Map<Node, string>): void {
  const texts = new Map<Node, string>();
  const watcher = new MutationObserver((changes) => restore(parent, changes));
  for (const child of children) {
    if (!(child instanceof Text)) continue;
    watcher.observe(child, { characterData: true });
    const text = oldTexts.get(child);
    if (text !== undefined) texts.set(child, text);
  }
  originals.set(parent, { children, texts, watcher });

  for (const name of METHODS) {
    const value = (...nodes: unknown[]): unknown => {
      restore(parent);
      return Reflect.apply(Node.prototype[name], parent, nodes);
    };
    Object.defineProperty(parent, name, { configurable: true, value });
  }
  Object.defineProperty(parent, "textContent", {
    configurable: true,
    get: () => Reflect.get(Node.prototype, "textContent", parent),
    set(text: string) {
      restore(parent);
      parent.textContent = text;
    },
  });

  // A copy of a link or a figure would be dead, so where the translator made one the text stays as it was.
  if (children.some((child) => child instanceof Element && !parent.contains(child))) {
    parent.setAttribute("translate", "no");
    restore(parent);
  }
}

function noteTranslations(records: MutationRecord[]): void {
  const translated = new Map<Node, MutationRecord[]>();
  for (const { target, addedNodes } of records)
    if (!isTranslation(target) && [...addedNodes].some(isTranslation)) translated.set(target, []);
  if (translated.size === 0) return;

  const oldTexts = new Map<Node, string>();
  for (const record of records) {
    if (record.type === "childList") translated.get(record.target)?.push(record);
    else if (!oldTexts.has(record.target)) oldTexts.set(record.target, record.oldValue ?? "");
  }
  for (const [parent, changes] of translated)
    if (parent instanceof Element && !originals.has(parent))
      remember(parent, childrenBefore(parent, changes), oldTexts);
}

/** Keeps a page live after the browser has translated it. Call it once, before React starts. */
export function surviveTranslation(): void {
  new MutationObserver(noteTranslations).observe(document, {
    subtree: true,
    childList: true,
    characterDataOldValue: true,
  });
}
