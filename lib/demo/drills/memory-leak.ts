import type { Drill } from "./drill";
import { refusePaused, resetControl } from "./prepare";

const NAME = "memory-leak";
const TASK = "thumbnail";
const OTHERS = ["scan-attachment", "count-pages"];

export const memoryLeak: Drill = {
  name: NAME,
  title: "Memory leak",
  summary: "Three tasks share a worker for two minutes. One keeps 5 MiB with each job.",
  watch: "No job fails. The worker grows, and another of the three takes more memory but gives it back.",
  cure: "Contain the leak from its finding. The worker is then replaced early, between jobs.",
  view: { label: "Workers", path: "/workers?pool=attachments" },
  async start(context): Promise<void> {
    await refusePaused(context, { task: [TASK], queue: ["attachments"] });
    await resetControl(context, "task", TASK, "maxGrowthMb");
    context.callers.start(NAME, {
      everyMs: 800,
      forMs: 120_000,
      round: () => [TASK, ...OTHERS.filter(() => Math.random() < 0.6)],
    });
  },
  status: async ({ callers }) => (callers.isOn(NAME) ? "Attachments are coming in" : null),
  mend: { label: "Stop the attachments", run: ({ callers }) => callers.end(NAME) },
};
