import { text, uuid } from "drizzle-orm/pg-core";
import { signalbox } from "../columns";

/** Which database this is meant to be. It has one row, until a restore of data alone adds that of its source. */
export const identity = signalbox.table("identity", {
  /** What `signalbox.storage_mark()` gave when the database was made or last released. A restore changes that. */
  mark: uuid("mark").primaryKey(),
  /** The first name that a process brought, or the one given at the last release. */
  environment: text("environment"),
});
