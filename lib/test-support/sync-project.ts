/** Tables and a config for tests of sync rules. A ticket's `title` tells the rule "Guard" how to misbehave. */
export const SYNC_SCHEMA = `
  create table ticket (
    id bigint generated always as identity primary key, title text not null, priority integer not null default 3,
    trail text not null default '');
  create table note (text text not null)`;

export function syncConfig(settings: object = {}): string {
  return `
import { appendFileSync, existsSync } from "node:fs";
export default {
  ...${JSON.stringify(settings)},
  tasks: [
    { name: "quick", run: () => "done" },
    { name: "hog", run: (_, ctx) => ctx.sql.begin(async () => { while (!existsSync("open")) await ctx.sleep(20); }) },
    {
      name: "guard",
      async run({ new: { title } }, ctx) {
        appendFileSync("starts", title + "\\n");
        await ctx.sql\`insert into note values (\${title})\`;
        if (title.startsWith("sleep")) await ctx.sleep("1000s"); // the sleep
        if (title.startsWith("gate")) while (!existsSync("open")) await ctx.sleep(20);
        if (title.startsWith("query")) await ctx.sql\`select pg_sleep(1000)\`; // the query
        if (title.startsWith("spin")) for (;;); // the spin
        if (title === "alone") {
          const [{ alone }] = await ctx.sql\`select pg_try_advisory_xact_lock(hashtext(\${ctx.actor})) as alone, pg_sleep(0.005)\`;
          if (!alone) throw new Error("Two writes of one actor overlap");
        }
        if (title.startsWith("crash")) process.exit(1);
      },
    },
  ],
  rules: [
    { name: "Guard", table: "ticket", on: ["insert"], when: "after", task: "guard" },
    { name: "Announce", table: "ticket", on: ["insert"], task: "quick" },
  ],
};`;
}
