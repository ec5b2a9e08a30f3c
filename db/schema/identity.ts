import { boolean, text, uuid } from "drizzle-orm/pg-core";
import { signalbox } from "../columns";

/** One row: which database this is meant to be. */
export const identity = signalbox.table("identity", {
  single: boolean("single").primaryKey().default(true),
  /** What `signalbox.storage_mark()` gave when the database was made or last released. A restore changes that. */
  mark: uuid("mark").notNull(),
  /** The first name that a process brought, or the one given at the last release. */
  environment: text("environment"),
});
