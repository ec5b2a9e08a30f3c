import { defineTask, PermanentError, type RulePayload } from "signalbox";
import { z } from "zod";
import { carrier, payments } from "./providers";

interface Order {
  id: number;
  email: string;
  cents: number;
}

export const sendMail = defineTask({
  name: "send-mail",
  queue: "mail",
  payload: z.object({ to: z.email(), subject: z.string() }),
  // A real shop calls its mail provider here.
  run: ({ to, subject }, ctx) => ctx.log(`To ${to}: ${subject}`),
});

export const fulfilOrder = defineTask({
  name: "fulfil-order",
  timeout: "1m",
  // It runs from the top after each wait or retry, and a step that has finished gives its stored result.
  async run({ new: order }: RulePayload<Order> & { op: "insert" }, ctx) {
    const { id, email, cents } = order;
    if (cents <= 0) throw new PermanentError(`Order ${id} has nothing to charge`);

    // A crash may cut a step short. Its repeat has the same key, so the provider charges once.
    await ctx.step("charge", ({ key }) => payments.charge(cents, key), {
      undo: ({ chargeId }, { key }) => payments.refund(chargeId, key),
    });
    const paid = await ctx.step.receive("paid", { key: `paid-${id}`, timeout: "2d" });
    if (paid.timedOut) throw new PermanentError(`Order ${id} was not paid in time`);

    // These two writes commit with the step's record, so exactly once.
    await ctx.step.sql(
      "record-payment",
      async (tx) => {
        await tx`update orders set state = 'paid' where id = ${id}`;
        await ctx.enqueue(sendMail, { to: email, subject: `Receipt for order ${id}` }, { tx });
      },
      { undo: (_, tx) => tx`update orders set state = 'refunded' where id = ${id}` },
    );
    const { parcel } = await ctx.step("ship", ({ key }) => carrier.ship(id, key), { retries: 5 });

    await ctx.step.sleep("cool-off", "3d");
    await ctx.step.sql("ask-for-review", (tx) =>
      ctx.enqueue(sendMail, { to: email, subject: `How was order ${id}?` }, { tx }),
    );
    return { parcel };
  },
});

export const expireOrders = defineTask({
  name: "expire-orders",
  async run(_, ctx) {
    const { count } = await ctx.sql`
      update orders set state = 'expired' where state = 'placed' and placed_at < now() - interval '7 days'`;
    return { expired: count };
  },
});
