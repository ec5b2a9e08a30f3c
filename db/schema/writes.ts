import { boolean, text } from "drizzle-orm/pg-core";
import { instant, int8, signalbox } from "../columns";

/**
 * A write with sync rules, for as long as its job is live. It is apart from the job's row because the write's own
 * transaction marks it done, and a kill must never wait for that transaction.
 */
export const syncWrite = signalbox.table("sync_write", {
  jobId: int8("job_id").primaryKey(),
  /** The payload of the notification that wakes its caller. */
  caller: text("caller").notNull(),
  actor: text("actor"),
  /** It does not start after this. Its caller moves it on while it waits, so one that has died leaves no write. */
  startBy: instant("start_by").notNull(),
  /** JSON text, set inside the write's transaction: the write has committed if and only if this is not null. */
  result: text("result"),
  /** Its transaction is about to begin at a level where any change of this row would fail it, so its caller makes none. */
  sealed: boolean("sealed").notNull().default(false),
});
