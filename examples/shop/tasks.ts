import { defineTask, PermanentError, type RulePayload } from "signalbox";
import { z } from "zod";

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

export const charge = defineTask({
  name: "charge",
  timeout: "1m",
  async run({ new: order }: RulePayload<Order> & { op: "insert" }, ctx) {
    if (order.cents <= 0) throw new PermanentError(`Order ${order.id} has nothing to charge`);
    // A job may run twice. The second run finds the order paid, and sends no second receipt.
    await ctx.sql.begin(async (tx) => {
      const { count } =
        await tx`update orders set state = 'paid' where id = ${order.id} and state = 'placed'`;
      if (count)
        await ctx.enqueue(sendMail, { to: order.email, subject: `Receipt for order ${order.id}` }, { tx });
    });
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
