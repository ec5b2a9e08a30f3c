import { text as readText } from "node:stream/consumers";
import { deliveryError } from "../delivery-error";
import type { OutgoingReport } from "../model/declaration";
import { fillPlaceholders, type Filling } from "../placeholders";
import { withTable } from "./inline-table";
import type { EmailDestination } from "./model/shown";
import { isAddress, parseMailboxes, type Mailbox } from "./model/mailboxes";
import { isWholePlaceholder, parseTemplates } from "./model/templates";
import type { Mail } from "./send-mail";

type Copies = Required<Pick<Mail, "to" | "cc" | "bcc" | "replyTo">>;

/** An entry stays one address. One that is only an empty column is left out. */
function fillList(
  field: "cc" | "bcc" | "replyTo",
  destination: EmailDestination,
  filling: Filling,
): Mailbox[] {
  return parseTemplates(destination[field]).flatMap((template) => {
    const name = fillPlaceholders(template.name, filling).replace(/[\p{Cc}\u2028\u2029]+/gu, " ");
    const address = fillPlaceholders(template.address, filling).trim();
    if (address === "") return [];
    const found = isWholePlaceholder(template.address) ? parseMailboxes(address) : [{ name, address }];
    const [only, ...others] = found;
    if (only && others.length === 0 && isAddress(only.address) && !/\p{Cc}/u.test(address))
      return { name: name || only.name, address: only.address };
    const fault =
      address === template.address
        ? `${address} names no column of the row`
        : `${template.address} is "${address.slice(0, 100)}", which is not one email address`;
    throw deliveryError(`${field}: ${fault}`, { cause: "bad-recipient", permanent: true });
  });
}

export function addressesOf(destination: EmailDestination, filling: Filling): Copies {
  return {
    to: parseMailboxes(destination.to),
    cc: fillList("cc", destination, filling),
    bcc: fillList("bcc", destination, filling),
    replyTo: fillList("replyTo", destination, filling),
  };
}

const TEST_NOTICE = "This is a test. None of the subscription's recipients has been sent it.\n\n";

function asTest(mail: Mail & Copies, address: string): Mail & Copies {
  const marked = { subject: `[Test] ${mail.subject}`, text: TEST_NOTICE + mail.text };
  return { ...mail, ...marked, to: [{ name: "", address }], cc: [], bcc: [] };
}

/** What the mail of a report says, and to whom. */
export async function composeMail(
  destination: EmailDestination,
  outgoing: OutgoingReport,
): Promise<Mail & Copies> {
  const { subject, body } = destination;
  const usual = outgoing.inline
    ? `{name}, due {date} {time} (${outgoing.timezone}):\n`
    : `{name}, due {date} {time} (${outgoing.timezone}), is attached as {filename}.\n`;
  const text = body ? fillPlaceholders(body, outgoing) : fillPlaceholders(usual, { ...outgoing, row: null });
  const real = {
    id: outgoing.messageId,
    ...addressesOf(destination, outgoing),
    subject: subject ? fillPlaceholders(subject, outgoing) : outgoing.name,
    text,
  };
  const mail = outgoing.testTo === undefined ? real : asTest(real, outgoing.testTo);
  if (!outgoing.inline) return { ...mail, attachment: outgoing };
  const report = Buffer.isBuffer(outgoing.body) ? outgoing.body.toString() : await readText(outgoing.body);
  return { ...mail, ...withTable(mail.text, report) };
}
