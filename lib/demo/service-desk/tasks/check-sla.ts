import { defineTask } from "signalbox";

export const checkSla = defineTask({
  name: "check-sla",
  queue: "sla",
  async run({ id }: { id: string }, ctx) {
    // Raising the priority fires the rule "Notify owner".
    const [breached] = await ctx.sql<{ number: string }[]>`
      update incident set breached = true, priority = greatest(1, priority - 1)
      where id = ${id} and state in ('new', 'assigned') and not breached
      returning number`;
    if (breached) ctx.log.warn(`${breached.number} has missed its SLA, and is escalated`);
    if (breached) ctx.track("sla.breached", { number: breached.number });
    return { breached: Boolean(breached) };
  },
});
