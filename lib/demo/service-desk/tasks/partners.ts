import { defineTask } from "signalbox";
import { settings } from "../settings";

async function post(url: string, signal: AbortSignal): Promise<string> {
  const response = await fetch(url, { method: "POST", signal });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response.text();
}

export const syncCrm = defineTask({
  name: "sync-crm",
  io: true,
  async run(_payload: unknown, ctx) {
    const [latest] = await ctx.sql<
      { caller: string }[]
    >`select caller from incident order by id desc limit 1`;
    return { caller: latest?.caller, answer: await post(settings.crmUrl, ctx.signal) };
  },
});

/** It only waits, yet holds a worker meanwhile. That is the fault of the drill "Falling behind". */
export const callPartner = defineTask({
  name: "call-partner",
  queue: "partners",
  run: (_payload: unknown, ctx) => post(settings.partnerUrl, ctx.signal),
});
