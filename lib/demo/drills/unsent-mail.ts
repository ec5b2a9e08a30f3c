import { enqueueJobs } from "../../engine/store";
import { databaseTime } from "../../features/subscriptions";
import { BRANCH_DOMAIN } from "../outside/mail-server";
import type { Drill, DrillContext } from "./drill";
import { refusePaused } from "./prepare";

const TASK = "send-notice";
/** Attempts are counted in spans of this length, and a task has recovered once a span holds only successes. */
const SPAN_MS = 10_000;

function notify({ sql }: DrillContext, branches: number, subject: string, runAt?: Date): Promise<unknown> {
  const addresses = Array.from({ length: branches }, (_, index) => `branch-${index + 1}${BRANCH_DOMAIN}`);
  return enqueueJobs(
    sql,
    addresses.map((to) => ({ task: TASK, payload: { to, subject }, runAt })),
  );
}

export const unsentMail: Drill = {
  name: "unsent-mail",
  title: "Unsent mail",
  summary: "The mail server refuses for a while, just as 12 notices go to the branches.",
  watch:
    "All 12 fail for good. Once the server is mended, later mail arrives and the finding closes, but those 12 stay unsent.",
  cure: "Mend the server, wait for the finding to close, and rerun what it has left.",
  view: { label: "History", path: `/history?task=${TASK}` },
  async start(context): Promise<void> {
    await refusePaused(context, { task: [TASK], queue: ["mail"] });
    await notify(context, 12, "The tills restart at 22:00");
    context.mail.refusesBranches = true;
  },
  status: async ({ mail }) => (mail.refusesBranches ? "Refusing mail" : null),
  mend: {
    label: "Mend the server",
    async run(context): Promise<void> {
      if (!context.mail.refusesBranches) return;
      const now = (await databaseTime(context.sql)).getTime();
      await notify(context, 6, "Mail works again", new Date(Math.ceil(now / SPAN_MS) * SPAN_MS));
      context.mail.refusesBranches = false;
    },
  },
};
