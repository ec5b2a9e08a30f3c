import { defineTask, PermanentError, type StepInfo } from "signalbox";
import { settings } from "../settings";
import { sendMail } from "./send-mail";

interface Order {
  id: number;
  warehouse: string;
  card: string;
  carrier: string;
}

/** The supplier answers with a reference, and knows a repeat by its key. */
async function ask(path: string, { key, signal }: StepInfo): Promise<{ reference: string }> {
  const headers = { "idempotency-key": key };
  const response = await fetch(`${settings.supplierUrl}/${path}`, { method: "POST", headers, signal });
  const answer = await response.text();
  if (response.ok) return { reference: answer };
  const message = `The supplier answered ${response.status}: ${answer}`;
  throw response.status < 500 ? new PermanentError(message) : new Error(message);
}

export const makeInvoice = defineTask({
  name: "make-invoice",
  async run({ id }: { id: number }, ctx) {
    await ctx.sleep("300ms");
    return { invoice: `INV-${id}` };
  },
});

export const fulfilOrder = defineTask({
  name: "fulfil-order",
  // Too few to outlast an outage, which is the fault of two drills.
  retries: 1,
  backoff: "500ms",
  async run({ id, warehouse, card, carrier }: Order, ctx) {
    await ctx.step("reserve", (step) => ask(`reserve/${warehouse}`, step), {
      undo: (_, step) => ask(`release/${warehouse}`, step),
    });
    // It has no undo: the desk resumes an order that has failed, and does not refund it.
    const charge = await ctx.step("charge", (step) => ask(`charge/${card}`, step));
    await ctx.step.sql("record-charge", async (tx) => {
      await tx`update hardware_order set state = 'charged' where id = ${id}`;
    });
    const paid = await ctx.step.receive("paid", { key: `paid-${id}`, timeout: "2d" });
    if (paid.timedOut) throw new PermanentError(`The bank has not confirmed ${charge.reference}`);

    const [label, { invoice }] = await Promise.all([
      ctx.step("label", (step) => ask(`label/${carrier}`, step)),
      ctx.step.job("invoice", makeInvoice, { id }),
    ]);
    const parcel = await ctx.step("ship", (step) => ask(`ship/${carrier}`, step));

    // A real desk would wait for days.
    await ctx.step.sleep("cool-off", "1m");
    await ctx.step.job("ask-for-review", sendMail, {
      to: "sales@desk.example",
      subject: `How is the laptop of order ${id}?`,
      text: "Reply with a mark from 1 to 5.",
    });
    return { charge: charge.reference, label: label.reference, parcel: parcel.reference, invoice };
  },
});
