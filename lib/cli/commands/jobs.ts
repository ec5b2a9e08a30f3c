import type { JobSummary } from "../../features/jobs/model/jobs";
import type { Page } from "../../model/api/common";
import { errorLines } from "../../model/error-text";
import type { Stack } from "../../model/evidence";
import type { Attempt, Job } from "../../model/job";
import { LATE_FAULTS, type LateFault } from "../../model/late-fault";
import { LIVE_STATES } from "../../model/states";
import { filterOf } from "../filters";
import { withApi, type ApiFlags, type PageFlags } from "../local-api";
import { details, indented, print, printJsonText, printPage, printReply } from "../print";
import { placeOf, stackLines } from "../stack-lines";

const LONGEST_VALUE = 500;

function why({ waitingFor, error }: Pick<Job, "waitingFor"> & { error: { message: string } | null }): string {
  return waitingFor ? `${waitingFor.reason}: ${waitingFor.message}` : (error?.message ?? "-");
}

export function list(flags: PageFlags & { waiting?: boolean }): Promise<void> {
  const waiting = { order: "due", state: LIVE_STATES.filter((each) => each !== "running") };
  const query = { ...(flags.waiting && waiting), ...filterOf(flags, "jobs"), limit: flags.limit };
  return withApi(flags, async (api) => {
    // A search reads a bounded stretch at a time, so an empty page need not be the last.
    let page: Page<JobSummary> = { items: [], nextCursor: flags.cursor ?? null };
    do page = await api.call("GET /jobs", { query: { ...query, cursor: page.nextCursor } });
    while (page.items.length === 0 && page.nextCursor);
    printPage(
      flags,
      page,
      ["ID", "NAME", "QUEUE", "STATE", "PRIORITY", "DUE", "WHY IT WAITS, OR ITS ERROR"],
      (job) => [job.id, job.name, job.queue, job.state, job.priority, job.runAt, why(job)],
    );
  });
}

function brief(value: unknown): string {
  const text = JSON.stringify(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}… (--json has it whole)` : text;
}

function attemptLines({ number, outcome, node, startedAt, error, stack, logs }: Attempt): string[] {
  return [
    "",
    `Attempt ${number}: ${outcome ?? "running"} on ${node}, started ${startedAt}`,
    ...indented([
      ...logs.flatMap(({ at, level, message }) => `${at} ${level.padEnd(5)} ${message}`.split("\n")),
      ...(error ? errorLines(error) : []),
      ...(stack ? stackLines(stack) : []),
    ]),
  ];
}

function lateFaultLines({ kind, attempt, at, error }: LateFault): string[] {
  return [
    "",
    `Late fault at ${at}: code left running by attempt ${attempt} ${LATE_FAULTS[kind]}`,
    ...indented(errorLines(error)),
  ];
}

export function show(id: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    // As text, since parsing would round a payload's long numbers.
    const text = await (await api.send("GET /jobs/:id", { params: { id } })).text();
    if (flags.json) return printJsonText(text);
    const job = JSON.parse(text) as Job;
    const { percent = null, message = null } = job.progress ?? {};
    print([
      ...details([
        ["Job", `${job.id} ${job.name}`],
        [
          "State",
          job.stopBy
            ? `${job.state} (${job.stop ? `${job.stop} asked for ` : ""}by ${job.stopBy})`
            : job.state,
        ],
        [job.waitingFor ? "Why it waits" : "Error", (job.waitingFor ?? job.error) && why(job)],
        ["Progress", job.progress && [percent === null ? "" : `${percent}%`, message].join(" ").trim()],
        ["Task", job.task],
        ["Queue", job.queue],
        ["Priority", job.priority],
        ["Due", job.runAt],
        ["Parent", job.parentId],
        ["Rerun as", job.rerunId],
        ["Payload", brief(job.payload)],
        ["Result", job.result === null ? null : brief(job.result)],
      ]),
      ...job.attempts.flatMap(attemptLines),
      ...job.lateFaults.flatMap(lateFaultLines),
    ]);
  });
}

export function stack(id: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    printReply(flags, await api.call<Stack>("GET /jobs/:id/stack", { params: { id } }), (taken) => {
      const own = taken.frames.find((frame) => frame.user);
      const doing = taken.mode === "unknown" ? "running" : taken.mode;
      return [`Job ${id} is ${doing}${own ? ` at ${placeOf(own)}` : ""}`, "", ...indented(stackLines(taken))];
    });
  });
}
