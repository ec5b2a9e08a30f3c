import { sql } from "drizzle-orm";
import { index, integer, text, uniqueIndex } from "drizzle-orm/pg-core";
import type { Role, TokenRole } from "../../lib/server/access/model/session";
import { bytea, instant, int8, serial8, signalbox } from "../columns";

// Only hashes are stored, so that reading the database or a backup signs nobody in.

/** A named user of the console. */
export const account = signalbox.table(
  "account",
  {
    id: serial8("id").primaryKey(),
    name: text("name").notNull(),
    role: text("role").$type<Role>().notNull(),
    /** Null for one who comes only through single sign-on. */
    passwordHash: text("password_hash"),
    createdAt: instant("created_at").notNull().defaultNow(),
    lastSeenAt: instant("last_seen_at"),
  },
  (t) => [uniqueIndex("account_name").on(sql`lower(${t.name})`)],
);

/** An API token, or with no name, the token of a sign-in link. */
export const accessToken = signalbox.table(
  "access_token",
  {
    id: serial8("id").primaryKey(),
    hash: bytea("hash").notNull(),
    name: text("name"),
    role: text("role").$type<TokenRole>().notNull(),
    createdBy: text("created_by").notNull(),
    createdAt: instant("created_at").notNull().defaultNow(),
    expiresAt: instant("expires_at"),
    lastSeenAt: instant("last_seen_at"),
  },
  (t) => [uniqueIndex("access_token_hash").on(t.hash), uniqueIndex("access_token_name").on(t.name)],
);

/** A signed-in browser. It has the role of its user or token; with neither, it came from SIGNALBOX_TOKEN. */
export const session = signalbox.table(
  "session",
  {
    id: serial8("id").primaryKey(),
    hash: bytea("hash").notNull(),
    accountId: int8("account_id").references(() => account.id, { onDelete: "cascade" }),
    tokenId: int8("token_id").references(() => accessToken.id, { onDelete: "cascade" }),
    address: text("address").notNull(),
    userAgent: text("user_agent").notNull(),
    createdAt: instant("created_at").notNull().defaultNow(),
    expiresAt: instant("expires_at").notNull(),
    lastSeenAt: instant("last_seen_at").notNull().defaultNow(),
  },
  (t) => [uniqueIndex("session_hash").on(t.hash), index("session_account").on(t.accountId)],
);

/** Recent guesses at passwords, counted here so that every console sees them. */
export const signInThrottle = signalbox.table("sign_in_throttle", {
  bucket: text("bucket").primaryKey(),
  guesses: integer("guesses").notNull(),
  resetsAt: instant("resets_at").notNull(),
});
