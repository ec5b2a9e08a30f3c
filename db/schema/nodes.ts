import { integer, text } from "drizzle-orm/pg-core";
import type { NodeDeclarations, NodeStatus } from "../../lib/model/nodes/node-status";
import type { NodeState } from "../../lib/model/states";
import { instant, int8multirange, json, jsonb, serial8, signalbox } from "../columns";

/** One row per start of a node. A clean stop deletes it; a lost node's row stays for an hour. */
export const node = signalbox.table("node", {
  id: serial8("id").primaryKey(),
  name: text("name").notNull(),
  host: text("host").notNull(),
  pid: integer("pid").notNull(),
  /** Signalbox's version, and a hash of the user's code. */
  version: text("version").notNull(),
  codeVersion: text("code_version").notNull(),
  /** Its config's name for that code, if it has one. */
  release: text("release"),
  /** Whatever this says, a node whose lease has ended is lost. */
  state: text("state").$type<NodeState>().notNull(),
  startedAt: instant("started_at").notNull().defaultNow(),
  leaseUntil: instant("lease_until").notNull(),
  /** The length of its lease, by which the others time it: 0 once it has stopped, null if it has not said. */
  leaseMs: integer("lease_ms"),
  /** The end of the lease whose loss an operator has dismissed. Should the node come back, its next loss is news. */
  dismissedUntil: instant("dismissed_until"),
  /** Every job that it knows it holds, or will, is under one of these claims. See db/functions/open_claims.sql. */
  openClaims: int8multirange("open_claims").notNull().default("{[0,)}"),
  declares: jsonb("declares").$type<NodeDeclarations>().notNull(),
  status: json("status").$type<NodeStatus>().notNull(),
});
