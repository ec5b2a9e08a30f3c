import { primaryKey, text } from "drizzle-orm/pg-core";
import type { MemoryReport } from "../../lib/features/trends/model/memory";
import { instant, int8, json, signalbox } from "../columns";

/** A time in which a task was found slower than usual. Its runs do not count as usual. */
export const slowSpell = signalbox.table(
  "slow_spell",
  {
    task: text("task").notNull(),
    since: instant("since").notNull(),
    /** Null if an operator has accepted it: then only the runs from `since` on are usual. */
    until: instant("until"),
  },
  (t) => [primaryKey({ columns: [t.task, t.since] })],
);

/** What each node has made of its workers' growth. One whose workers never grew has no row. */
export const nodeMemory = signalbox.table("node_memory", {
  nodeId: int8("node_id").primaryKey(),
  report: json("report").$type<MemoryReport>().notNull(),
});
