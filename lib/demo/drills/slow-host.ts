import { endAcceptance } from "../../features/trends";
import { CRM_PATH } from "../outside/web-server";
import type { Drill } from "./drill";
import { refusePaused } from "./prepare";

const NAME = "slow-host";
/** The calls that go on after the mend, and show that it has worked. */
const AFTER = `${NAME} mended`;
const TASK = "sync-crm";
const EVERY_MS = 200;
/** Long enough for Signalbox to learn what is usual. */
const HEALTHY_MS = 12_000;

export const slowHost: Drill = {
  name: NAME,
  title: "Slow host",
  summary: "The CRM answers in 0.15 s for twelve seconds, and then in 1.5 s.",
  watch:
    "No job fails or waits. The finding says how much slower the task is, and which host takes the time.",
  cure: "Mend the CRM, and the finding closes by itself.",
  view: { label: "the task", path: `/tasks/${TASK}` },
  async start(context): Promise<void> {
    const { sql, web, callers, tell } = context;
    await refusePaused(context, { task: [TASK], queue: ["default"] });
    if (await endAcceptance(sql, TASK)) tell(`The slow runs of ${TASK} no longer count as usual.`);
    web.broken.delete(CRM_PATH);
    callers.end(AFTER);
    callers.start(NAME, {
      everyMs: EVERY_MS,
      forMs: 600_000,
      round(elapsedMs): string[] {
        if (elapsedMs >= HEALTHY_MS) web.broken.add(CRM_PATH);
        return [TASK];
      },
    });
  },
  async status({ web, callers }): Promise<string | null> {
    if (!callers.isOn(NAME)) return null;
    return `The CRM answers in ${web.broken.has(CRM_PATH) ? "1.5" : "0.15"} s`;
  },
  mend: {
    label: "Mend the CRM",
    run({ web, callers }): void {
      callers.end(NAME);
      web.broken.delete(CRM_PATH);
      callers.start(AFTER, { everyMs: EVERY_MS, forMs: 30_000, round: () => [TASK] });
    },
  },
};
