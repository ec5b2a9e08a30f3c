import { text } from "drizzle-orm/pg-core";
import type { RuleState } from "../../lib/model/states";
import { signalbox } from "../columns";

export const rule = signalbox.table("rule", {
  name: text("name").primaryKey(),
  state: text("state").$type<RuleState>().notNull().default("active"),
});
