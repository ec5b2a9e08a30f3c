import type { Drill } from "./drill";
import { fireRule } from "./fire-rule";

export const slowRule: Drill = {
  name: "slow-rule",
  title: "Slow rule",
  summary: "The rule “Sync asset register” sleeps for 1,000 s, and 20 incidents change.",
  watch:
    "It takes all 8 workers, 12 triggers wait, and their age climbs. Mail and SLA jobs go on, on burst workers.",
  cure: "Open one of its jobs to see the line that it waits on. Then deactivate the rule, which kills 8 and cancels 12.",
  view: { label: "Workers", path: "/workers" },
  ...fireRule("Sync asset register", "asset", "CI"),
};
