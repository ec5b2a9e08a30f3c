import { defineConfig } from "signalbox";
import { expireOrders, fulfilOrder, sendMail } from "./tasks";

export default defineConfig({
  tasks: [fulfilOrder, sendMail, expireOrders],
  rules: [{ name: "Fulfil new orders", table: "public.orders", on: ["insert"], task: "fulfil-order" }],
  schedules: [{ name: "Expire orders", cron: "0 3 * * *", timezone: "UTC", task: "expire-orders" }],
  queues: { mail: { rateLimit: { max: 10, per: "1s" } } },
});
