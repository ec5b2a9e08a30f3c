import { boolean, text, uuid } from "drizzle-orm/pg-core";
import { instant, signalbox } from "../columns";

/** One row, which is updated in place, and so can usually be written on a full disk. */
export const writeCheck = signalbox.table("write_check", {
  single: boolean("single").primaryKey().default(true),
  /** Names the next outage ahead of time, since processes cannot agree on anything during one. */
  outageId: uuid("outage_id").notNull().defaultRandom(),
  diskFull: boolean("disk_full").notNull().default(false),
  /** When some process is to probe the disk again. */
  nextAt: instant("next_at").notNull().defaultNow(),
});

/** Always empty: `signalbox.probe_disk` rolls back what it writes here. */
export const writeProbe = signalbox.table("write_probe", {
  id: uuid("id").primaryKey().defaultRandom(),
  filler: text("filler").notNull(),
});
