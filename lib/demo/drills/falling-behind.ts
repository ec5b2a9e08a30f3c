import { countJobs } from "../../engine/store";
import { counted } from "../../model/text/words";
import type { Drill } from "./drill";
import { refusePaused, resetControl } from "./prepare";

const NAME = "falling-behind";
const TASK = "call-partner";

export const fallingBehind: Drill = {
  name: NAME,
  title: "Falling behind",
  summary: "For two minutes, ten calls a second reach four workers, and each call waits for a second.",
  watch: "Every worker is busy and jobs keep ending, yet six more wait with each second.",
  cure: "Switch io on from its finding. One process then holds all the waits, and the backlog is gone.",
  view: { label: "Queues", path: "/queues" },
  async start(context): Promise<void> {
    await refusePaused(context, { task: [TASK], queue: ["partners"] });
    await resetControl(context, "task", TASK, "io");
    context.callers.start(NAME, { everyMs: 200, forMs: 120_000, round: () => [TASK, TASK] });
  },
  async status({ sql, callers }): Promise<string | null> {
    if (!callers.isOn(NAME)) return null;
    return `${counted(await countJobs(sql, { state: "live", task: TASK }), "call")} unfinished`;
  },
  mend: { label: "Stop the calls", run: ({ callers }) => callers.end(NAME) },
};
