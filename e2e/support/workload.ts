import type { DeploymentOptions } from "./deployment";

export const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';

const TASKS = `export async function hang(payload, ctx) {
  ctx.progress(40, "Calling the carrier");
  for (let line = 1; line <= (payload.lines ?? 1); line++) ctx.log("line " + line);
  await new Promise((resolve) => setTimeout(resolve, 600_000)); // ${MARKUP}
}

export async function echo(payload, ctx) {
  if (payload.text) ctx.log(payload.text);
  if (payload.fail) throw new Error(payload.fail);
  return payload;
}

export async function lockTicket(payload, ctx) {
  await ctx.sql\`update ticket set title = 'taken' where id = 1\`;
}
`;

/** Where `hang` waits. */
export const HANG_LINE = "tasks.ts:4";

const CONFIG = `import { echo, hang, lockTicket } from "./tasks";

export default {
  tasks: [
    { name: "hang", run: hang },
    { name: "hang-briefly", run: hang, timeout: "1s", retries: 0 },
    { name: "echo", run: echo, retries: 0, queue: "mail" },
    { name: "rollout", coordinator: true, run: ({ targets }, ctx) => ctx.fanOut({ targets, stages: ["visit", "visit"], onSettled: "visit" }) },
    { name: "visit", retries: 0, run: ({ target = {} }, ctx) => echo(target, ctx) },
    { name: "lock-ticket", run: lockTicket },
    { name: ${JSON.stringify(MARKUP)}, run: echo, retries: 0 },
  ],
  queues: { mail: {} },
  pools: { default: { workers: 2, burst: 1 } },
  stuckAfter: "1s",
  findings: { interval: "500ms", closeAfter: 0 },
};
`;

/** A small deployment whose jobs hang, fail, or return their payload, as the payload says. */
export const WORKLOAD: DeploymentOptions = {
  files: { "signalbox.config.ts": CONFIG, "tasks.ts": TASKS },
  schema: "create table ticket (id int primary key, title text); insert into ticket values (1, 'open')",
};
