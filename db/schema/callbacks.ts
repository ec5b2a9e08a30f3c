import { sql } from "drizzle-orm";
import { boolean, index, integer, text } from "drizzle-orm/pg-core";
import { bytea, instant, int8, partialIndex, serial8, signalbox } from "../columns";

/** A row changes only under the lock of its job's row, which orders an arrival against the parking and the timeout. */
export const callback = signalbox.table(
  "callback",
  {
    id: serial8("id").primaryKey(),
    jobId: int8("job_id").notNull(),
    /** SHA-256. The token itself is not stored. */
    tokenHash: bytea("token_hash").notNull().unique(),
    /** `arrived`: before its job waited for it. `used` and `timed-out`: its wait has ended. */
    state: text("state").$type<"open" | "arrived" | "awaited" | "used" | "timed-out">().notNull(),
    expiresAt: instant("expires_at"),
    /** JSON text, while `arrived`. */
    data: text("data"),
    /** How many its attempt had asked for before it. */
    position: integer("position"),
    /** Shared by those made on the way to one wait or hand-off, and null until the job gets there. */
    round: int8("round"),
    /** Of the payload that it was made for, which `keyMode: "replace"` may change between two attempts. */
    payloadHash: text("payload_hash"),
  },
  (t) => [
    index("callback_job").on(t.jobId),
    partialIndex("callback_awaited", [t.expiresAt], sql`state = 'awaited'`),
  ],
);

/** One row: where the console that started last listens. Callback URLs use it unless the config has `publicUrl`. */
export const consoleAddress = signalbox.table("console_address", {
  single: boolean("single").primaryKey().default(true),
  url: text("url").notNull(),
});
