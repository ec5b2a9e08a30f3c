import { defineTask } from "signalbox";
import type { IncidentChange } from "../incident";
import { sendMail } from "../tasks/send-mail";

export const sendSurvey = defineTask({
  name: "send-survey",
  priority: 5,
  async run({ new: incident }: IncidentChange, ctx) {
    const mail = await ctx.enqueue(sendMail, {
      to: incident.caller,
      subject: `How did we do with ${incident.number}?`,
      text: `"${incident.title}" is resolved. Reply with a mark from 1 to 5.`,
    });
    return { mail };
  },
});
