import type { Drill } from "./drill";
import { fireRule } from "./fire-rule";

export const slowRule: Drill = {
  name: "slow-rule",
  title: "Slow rule",
  summary: "The rule “Sync asset register” sleeps for 1,000 s, and 20 incidents change.",
  watch:
    "It takes all 8 workers, 12 triggers wait, and their age climbs. Mail and SLA jobs go on, on burst workers.",
  cure: "Its finding shows the line that it waits on. Deactivate the rule there: its running jobs are killed, and its triggers are held.",
  view: { label: "Workers", path: "/workers" },
  ...fireRule("Sync asset register", "sync-asset", "asset", "CI"),
};
