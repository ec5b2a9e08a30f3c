import type { Sql } from "postgres";
import type { Client } from "signalbox";
import type config from "./signalbox.config";

export async function placeOrder(
  sql: Sql,
  box: Client<typeof config>,
  email: string,
  cents: number,
): Promise<void> {
  await sql.begin(async (tx) => {
    await box.enqueue("send-mail", { to: email, subject: "We have your order" }, { tx });
    await tx`insert into orders (email, cents) values (${email}, ${cents})`;
  });
}
