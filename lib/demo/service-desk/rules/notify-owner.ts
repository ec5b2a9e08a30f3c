import { defineTask } from "signalbox";
import type { IncidentChange } from "../incident";
import { onCallFor } from "../rota";
import { sendMail } from "../tasks/send-mail";

export const notifyOwner = defineTask({
  name: "notify-owner",
  priority: -1,
  async run({ new: incident }: IncidentChange, ctx) {
    const to = await onCallFor(incident.team ?? "Applications", ctx.signal);
    const mail = await ctx.enqueue(sendMail, {
      to,
      subject: `P${incident.priority} ${incident.number}: ${incident.title}`,
      text: `${incident.number} is assigned to ${incident.team}. It was reported by ${incident.caller}.`,
    });
    return { to, mail };
  },
});
