import { addressFault, NOT_ALLOWED } from "../allowed-domains";
import { deliveryError, notConfigured } from "../delivery-error";
import type { OutgoingReport, Recipients, Refusal, Sender } from "../model/declaration";
import { addressesOf, composeMail } from "./compose-mail";
import type { EmailDestination } from "./model/shown";
import type { Mailbox } from "./model/mailboxes";
import { comparable, createMailer, refusalError, type SmtpSettings } from "./send-mail";

/** Those who lack the mail and are outside the allowed domains. They count as refused for good, and no server is asked. */
function barredOf(recipients: Mailbox[], { limit, accepted }: OutgoingReport): Refusal[] {
  if (!limit) return [];
  const seen = new Set(accepted?.map(comparable));
  return recipients.flatMap(({ address }) => {
    const message = !seen.has(comparable(address)) && addressFault(address, limit);
    seen.add(comparable(address));
    return message ? { address, code: 550, message } : [];
  });
}

function errorOf(outcome: Recipients, barred: Refusal[]): Error {
  if (barred.length === 0) return refusalError(outcome);
  const refused = outcome.refused.filter((each) => !barred.includes(each));
  const faults = barred.map(({ message }) => message);
  if (refused.length > 0) faults.push(refusalError({ ...outcome, refused }).message);
  return deliveryError(faults.join(". "), {
    cause: NOT_ALLOWED,
    permanent: refused.every(({ code }) => code >= 500),
  });
}

function sentTo(destination: EmailDestination, outgoing: OutgoingReport): string {
  const { cc, bcc } = addressesOf(destination, outgoing);
  const copies = Object.entries({ cc, bcc })
    .filter(([, list]) => list.length > 0)
    .map(([field, list]) => `${field}: ${list.map(({ address }) => address).join(", ")}`);
  return [[destination.to].flat().join(", "), ...copies].join("; ");
}

export function createSender({ smtp }: { smtp?: SmtpSettings }): Sender<EmailDestination> {
  const mailer = smtp && createMailer(smtp);
  return {
    sentTo,
    async send(destination, outgoing, { signal }) {
      if (!mailer) throw notConfigured("deliveries.smtp");
      const mail = await composeMail(destination, outgoing);
      const earlier = outgoing.accepted ?? [];
      const barred = barredOf([...mail.to, ...mail.cc, ...mail.bcc], outgoing);
      const isBarred = new Set(barred.map(({ address }) => comparable(address)));
      const told = (outgoing.refused ?? []).filter(({ address }) => !isBarred.has(comparable(address)));
      const { accepted, refused } = await mailer.send(
        { ...mail, except: earlier, refused: [...barred, ...told] },
        signal,
      );
      if (refused.length === 0) return { accepted, refused };
      return { accepted, refused, error: errorOf({ accepted: [...earlier, ...accepted], refused }, barred) };
    },
  };
}
