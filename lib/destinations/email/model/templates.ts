import { PLACEHOLDER } from "../../model/placeholder";
import { isAddress, parseMailboxes, type Mailbox } from "./mailboxes";

// The lists of `cc`, `bcc` and `replyTo` are read before their placeholders are filled, so that a value cannot add an entry.

const WHOLE_ENTRY = new RegExp(`(?<=^|[,;\\r\\n\\t]) *(${PLACEHOLDER.source}) *(?=$|[,;\\r\\n\\t])`, "g");
const WHOLE_ADDRESS = new RegExp(`^${PLACEHOLDER.source}$`);

/** As `parseMailboxes`, where an entry or any part of one may be a placeholder. */
export function parseTemplates(list: string | readonly string[] = []): Mailbox[] {
  return parseMailboxes([list].flat().map((text) => text.replace(WHOLE_ENTRY, "<$1>")));
}

export function isWholePlaceholder(address: string): boolean {
  return WHOLE_ADDRESS.test(address);
}

export function isAddressTemplate(address: string): boolean {
  return isWholePlaceholder(address) || isAddress(address.replace(PLACEHOLDER, "x"));
}
