import { createTransport } from "nodemailer";
import { defineTask, PermanentError } from "signalbox";
import { settings } from "../settings";

interface Mail {
  to: string;
  subject: string;
  text: string;
}

export const sendMail = defineTask({
  name: "send-mail",
  queue: "mail",
  backoff: "5s",
  timeout: "30s",
  async run(mail: Mail, ctx) {
    ctx.log(`Sending "${mail.subject}" to ${mail.to}`);
    try {
      const sent = await createTransport(settings.smtpUrl).sendMail({ from: "help@desk.example", ...mail });
      ctx.track("mail.sent", { to: mail.to, subject: mail.subject });
      return { messageId: sent.messageId };
    } catch (error) {
      const { responseCode = 0, response } = error as { responseCode?: number; response?: string };
      if (responseCode >= 500) throw new PermanentError(`The mail server refused: ${response}`);
      throw error;
    }
  },
});
