import { actOnSelection, type BulkFlags } from "../../../cli/toolkit/bulk";
import { filterOf, type CommandLine, type Work } from "../../../cli/toolkit/command";
import { duration, filled, numberOf } from "../../../cli/toolkit/flags";
import { indented, printJsonText } from "../../../cli/toolkit/print";
import { placeOf, stackLines } from "../../../cli/toolkit/stack-lines";
import { ownFrame, stepAtLine } from "../../../model/jobs/step-at-line";
import { LIVE_STATES } from "../../../model/states";
import { counted } from "../../../model/text/words";
import type { JobAction } from "../../../server/bulk/model/api";
import type { JobBulkOptions } from "../model/jobs";
import type { routes } from "../routes";
import { enqueue } from "./enqueue";
import { jobLines, why } from "./job-lines";

const filters = {
  "state <states>": "in these states, such as ready,prefetched",
  "task <name>": "of this task",
  "queue <name>": "in this queue",
  "rule <name>": "of this rule",
  "node <name>": "on this node",
  "parent <id>": "that are work items or children of this job",
  "step <name>": "whose error names this step; send-# stands for send-1, send-2 and so on",
  "tag <name:value>": "with this tag",
  "search <text>": "with this id, or this text in their name, key, error or payload",
};

const ACTIONS = [
  ["kill", "kill running jobs, by id or by filter"],
  ["cancel", "cancel waiting jobs, by id or by filter"],
  ["rerun", "rerun finished jobs, by id or by filter"],
] as const;

const STOPS = {
  kill: { done: "Killed", pending: "will be killed when its node answers, or is rescued" },
  cancel: { done: "Cancelled", pending: "will be cancelled when its node gives it back" },
};

function act(action: JobAction, ids: string[], flags: BulkFlags & JobBulkOptions): Work<typeof routes> {
  const { undo, fromStep, fresh } = flags;
  const work: Work<typeof routes> = actOnSelection(
    { target: "jobs", action, ids, filters, options: { undo, fromStep, fresh } },
    flags,
    async ({ call, send, printReply }, id) => {
      const params = { id };
      if (action === "rerun")
        return printReply(
          await call("POST /jobs/:id/rerun", { params, body: { fromStep, fresh } }),
          (job) => [`Job ${id} runs again as job ${job.id}`],
        );
      const response = await send(`POST /jobs/:id/${action}`, { params, body: { undo } });
      const { done, pending } = STOPS[action];
      printReply(await response.json(), ({ workItems }) => {
        const below = workItems ? `, and killed ${counted(workItems, "running child job")}` : "";
        return [response.status === 202 ? `Job ${id} ${pending}` : `${done} job ${id}${below}`];
      });
    },
  );
  const [id] = ids;
  if (action !== "rerun" || !flags.dryRun || id === undefined || ids.length > 1) return work;
  return async (context) => {
    await work(context);
    if (context.json) return;
    const preview = await context.call("GET /jobs/:id/rerun", { params: { id }, query: { fromStep, fresh } });
    if (preview.steps) context.printReply(preview, () => [preview.message]);
  };
}

export function commands(cli: CommandLine): void {
  const command = cli.group<typeof routes>("jobs", "list jobs with why they wait, and act on them");
  command("list", "list jobs, the newest first")
    .filtered(filters)
    .paged()
    .option("--waiting", "only those that wait, the earliest due first")
    .run(async ({ call, page, printPage }, flags: { waiting?: boolean }) => {
      const waiting = { order: "due", state: LIVE_STATES.filter((each) => each !== "running") };
      const query = { ...(flags.waiting && waiting), ...filterOf(flags, filters), ...page };
      let found = await call("GET /jobs", { query });
      // A search reads a bounded stretch at a time, so an empty page need not be the last.
      while (found.items.length === 0 && found.nextCursor)
        found = await call("GET /jobs", { query: { ...query, cursor: found.nextCursor } });
      printPage(
        found,
        ["ID", "NAME", "QUEUE", "STATE", "PRIORITY", "DUE", "WHY IT WAITS, OR ITS ERROR"],
        (job) => [job.id, job.name, job.queue, job.state, job.priority, job.runAt, why(job)],
      );
    });
  command("show <id>", "show a job, why it waits, and its attempts with their logs")
    .json()
    .run(async ({ send, json, printReply }, id: string) => {
      const response = await send("GET /jobs/:id", { params: { id } });
      // As text, since parsing would round a payload's long numbers.
      if (json) printJsonText(await response.text());
      else printReply(await response.json(), jobLines);
    });
  command("run-now <id>", "make a waiting job due")
    .json()
    .run(async ({ call, printReply }, id: string) =>
      printReply(await call("POST /jobs/:id/run-now", { params: { id } }), () => [`Job ${id} is due now`]),
    );
  command("priority <id> <priority>", "change a waiting job's priority; lower runs first")
    .json()
    .run(async ({ call, printReply }, id: string, text: string) => {
      const priority = numberOf(text);
      const reply = await call("PATCH /jobs/:id", { params: { id }, body: { priority } });
      printReply(reply, () => [`Job ${id} has priority ${priority}`]);
    });

  cli
    .command<typeof routes>("stack <id>", "show the line of code that a running job is at")
    .json()
    .run(async ({ call, printReply }, id: string) => {
      const taken = await call("GET /jobs/:id/stack", { params: { id } });
      const [own, step] = [ownFrame(taken), stepAtLine(taken)];
      const where = `${step ? ` in step ${step}` : ""}${own ? ` at ${placeOf(own)}` : ""}`;
      const doing = taken.mode === "unknown" ? "running" : taken.mode;
      printReply(taken, () => [`Job ${id} is ${doing}${where}`, "", ...indented(stackLines(taken))]);
    });
  cli
    .command<typeof routes>(
      "profile <id>",
      "sample a running job, print its hottest lines, and write a .cpuprofile",
    )
    .option("--for <duration>", "how long to sample, up to 30s", duration, "5s")
    .option("-o, --out <file>", "where to write it (default: job-<id>.cpuprofile)", filled)
    .run(async ({ call }, id: string, flags: { for: string; out?: string }) => {
      const { saveProfile } = await import("./profile");
      const profile = await call("POST /jobs/:id/profile", { params: { id }, body: { for: flags.for } });
      await saveProfile(profile, flags.out);
    });
  for (const add of [cli.command<typeof routes>, command])
    add("enqueue <task> [payload]", "enqueue a job, with a payload of JSON")
      .json()
      .option("--queue <name>", "the job's queue, in place of the task's", filled)
      .option("--priority <number>", "in place of the task's; lower runs first", filled)
      .option("--run-at <time>", "when it is due, such as 2030-01-31T08:30:00Z", filled)
      .option("--key <key>", "unique among the task's unfinished jobs", filled)
      .option("--key-mode <keep|replace>", "what to do if a job has the key", filled)
      .option("--debounce <duration>", "run once the key has not been enqueued for this long", duration)
      .option(
        "--debounce-max <duration>",
        "with --debounce: run at most this long after the first enqueue",
        duration,
      )
      .prepare(enqueue);
  for (const [action, description] of ACTIONS) {
    for (const add of [cli.command<typeof routes>, command]) {
      const bulk = add(`${action} [ids...]`, description).bulk(filters);
      const withSteps =
        action === "rerun"
          ? bulk
              .option("--from-step <name>", "run this step again, and those after it")
              .option("--fresh", "run every step again")
          : bulk.option("--undo", "undo the steps that they have finished");
      withSteps.prepare((ids: string[], flags: BulkFlags & JobBulkOptions) => act(action, ids, flags));
    }
  }
}
