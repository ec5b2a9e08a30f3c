import { defineTask } from "signalbox";

interface Update {
  tenant: number;
  contact?: { phone: string };
}

/** Each tenant's updates must reach its account in order. */
export const updateAccount = defineTask({
  name: "update-account",
  concurrencyKey: "tenant",
  concurrency: 1,
  retries: 100,
  backoff: { base: "500ms", max: "10s" },
  async run({ contact }: Update, ctx) {
    if (!contact) throw new TypeError("The update has no contact");
    await ctx.sleep("20ms");
    return { phone: contact.phone.replaceAll(" ", "") };
  },
});
