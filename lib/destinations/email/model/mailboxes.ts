export interface Mailbox {
  name: string;
  address: string;
}

const ADDRESS = /^[^\s@<>(),;:"\\[\]]+@[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)*$/u;
/** Words, such as `Doe` or `St. John (Sales`. With a dot inside a word, it is an address that lost its `@`. */
const PART_OF_NAME = /^(?!.*[\p{L}\p{N}]\.\p{L}{2})[^<>@"]+$/u;

export function isAddress(address: string): boolean {
  return address.length <= 254 && ADDRESS.test(address);
}

/** Outlook puts an address in apostrophes, and a copied link starts with `mailto:`. */
function bareAddress(text: string): string {
  return text
    .trim()
    .replace(/^'(.*)'$/, "$1")
    .replace(/^mailto:/i, "");
}

/** Reads what stands between two commas. A list that was pasted into a one-line field has only spaces left. */
function readEntry(entry: string): Mailbox[] {
  const mailboxes: Mailbox[] = [];
  let read = 0;
  for (const [whole, written = "", address = ""] of entry.matchAll(/("[^"]*" *|[^<>]*)<([^<>]*)>\s*/gy)) {
    const name = written.trim();
    // Outlook names a stranger by their address. Any other address there would get no mail.
    const ownName = bareAddress(name).toLowerCase() === bareAddress(address).toLowerCase();
    if (!ownName && name.includes("@") && !/^"[^"]*"$/.test(name)) break;
    mailboxes.push({ name: ownName ? "" : name.replace(/^"(.*)"$/, "$1"), address: bareAddress(address) });
    read += whole.length;
  }
  const rest = entry.slice(read);
  if (!rest) return mailboxes;
  const words = rest.split(/\s+/).map(bareAddress);
  return [
    ...mailboxes,
    ...(words.every(isAddress) ? words : [rest]).map((address) => ({ name: "", address })),
  ];
}

/** Reads text in which a comma parts two entries, or else a surname from the rest of a name. */
function readGroup(group: string): Mailbox[] {
  const mailboxes: Mailbox[] = [];
  const words: string[] = [];
  const giveUpWords = (): void => words.splice(0).forEach((address) => mailboxes.push({ name: "", address }));
  for (const entry of (group.match(/(?:"[^"]*"|[^,])+/g) ?? []).map((each) => each.trim()).filter(Boolean)) {
    if (PART_OF_NAME.test(entry)) {
      words.push(entry);
      continue;
    }
    const found = readEntry(entry);
    const [first] = found;
    if (first?.name && !entry.startsWith('"')) {
      first.name = [...words.splice(0), first.name].join(", ");
    }
    giveUpWords();
    mailboxes.push(...found);
  }
  giveUpWords();
  return mailboxes;
}

/**
 * Reads `a@example.com, "Sales, EU" <b@example.com>`, Outlook's `Doe, Jo <a@example.com>; Roe, Al <b@example.com>`,
 * and addresses one to a line. An entry that is no address comes back as it is.
 */
export function parseMailboxes(to: string | readonly string[]): Mailbox[] {
  return [to]
    .flat()
    .flatMap((list) => list.split(/[\t\r\n\u2028\u2029]/))
    .flatMap((line) => line.match(/(?:"[^"]*"|[^;])+/g) ?? [])
    .flatMap(readGroup);
}
