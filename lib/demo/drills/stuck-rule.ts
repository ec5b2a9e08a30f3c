import type { Drill } from "./drill";
import { fireRule } from "./fire-rule";

export const stuckRule: Drill = {
  name: "stuck-rule",
  title: "Stuck rule",
  summary: "The rule “Link related incidents” loops and logs for ever, and 20 incidents change.",
  watch:
    "8 workers spin, using real CPU, and 12 triggers wait. A job's live stack marks the loop in its source.",
  cure: "Its finding shows the loop. Deactivate the rule there, which holds its triggers. Each killed job keeps its stack and log.",
  view: { label: "Transactions", path: "/transactions" },
  ...fireRule("Link related incidents", "link-related", "problem", "PRB"),
};
