import { notConfigured } from "../delivery-error";
import type { Sender } from "../model/declaration";
import { fillPlaceholders } from "../placeholders";
import { parseMailboxes } from "./model/mailboxes";
import { createMailer, refusalError, type SmtpSettings } from "./send-mail";

type Addressed = { to: string | string[]; subject?: string };

export function createSender({ smtp }: { smtp?: SmtpSettings }): Sender<Addressed> {
  const mailer = smtp && createMailer(smtp);
  return {
    async send({ to, subject }, outgoing, { signal }) {
      if (!mailer) throw notConfigured("deliveries.smtp");
      const earlier = outgoing.accepted ?? [];
      const text = `{name}, due {date} {time} (${outgoing.timezone}), is attached as {filename}.\n`;
      const mail = {
        id: outgoing.messageId,
        to: parseMailboxes(to),
        except: earlier,
        refused: outgoing.refused ?? [],
        subject: fillPlaceholders(subject || "{name}", outgoing),
        text: fillPlaceholders(text, outgoing),
        attachment: outgoing,
      };
      const { accepted, refused } = await mailer.send(mail, signal);
      if (refused.length === 0) return { accepted, refused };
      return { accepted, refused, error: refusalError({ accepted: [...earlier, ...accepted], refused }) };
    },
  };
}
