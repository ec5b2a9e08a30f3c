import { defineConfig } from "signalbox";
import { charge, expireOrders, sendMail } from "./tasks";

export default defineConfig({
  tasks: [charge, sendMail, expireOrders],
  rules: [{ name: "Charge new orders", table: "public.orders", on: ["insert"], task: "charge" }],
  schedules: [{ name: "Expire orders", cron: "0 3 * * *", timezone: "UTC", task: "expire-orders" }],
  queues: { mail: { rateLimit: { max: 10, per: "1s" } } },
});
