import { createTransport } from "nodemailer";
import { defineTask } from "signalbox";
import { settings } from "../settings";

export const sendNotice = defineTask({
  name: "send-notice",
  queue: "mail",
  // Too few to outlast an outage, which is the drill's fault.
  retries: 1,
  backoff: "500ms",
  timeout: "30s",
  async run({ to, subject }: { to: string; subject: string }) {
    const notice = { from: "help@desk.example", to, subject, text: "Please tell your staff." };
    try {
      return { messageId: (await createTransport(settings.smtpUrl).sendMail(notice)).messageId };
    } catch (error) {
      const { response } = error as { response?: string };
      throw response ? new Error(`The mail server refused: ${response}`) : error;
    }
  },
});
