import { text } from "drizzle-orm/pg-core";
import type { Role } from "../../lib/model/api/session";
import { bytea, instant, signalbox } from "../columns";

// Only hashes are stored, so that reading the database or a backup signs nobody in.

/** The tokens that consoles have made for their sign-in links. */
export const accessToken = signalbox.table("access_token", {
  hash: bytea("hash").primaryKey(),
  actor: text("actor").notNull(),
  role: text("role").$type<Role>().notNull(),
  createdAt: instant("created_at").notNull().defaultNow(),
  expiresAt: instant("expires_at"),
});

/** A signed-in browser. Any console of the database honours it. */
export const session = signalbox.table("session", {
  hash: bytea("hash").primaryKey(),
  actor: text("actor").notNull(),
  role: text("role").$type<Role>().notNull(),
  createdAt: instant("created_at").notNull().defaultNow(),
  expiresAt: instant("expires_at").notNull(),
});
