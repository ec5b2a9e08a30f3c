import { selectJobs } from "../../../engine/store";
import { consoleUrl } from "../../../model/api/url";
import { groupBy, type Some } from "../../../model/group-by";
import { maskError } from "../../../model/masking/mask-error";
import { didYouMean } from "../../../model/text/suggest";
import { counted, listed } from "../../../model/text/words";
import { COUNT_CAP } from "../../../server/status-parts";
import { previewed, type Detector, type Observation, type Offer, type Pass } from "../../findings";
import type { Fact } from "../../findings/model/api";
import { allNodes, liveNodes } from "./seen-nodes";
import { waitingEvidence, waitingSentence } from "./waiting-evidence";
import { countWaiting, waitingLanes, type WaitingLane } from "./waiting-lanes";

const ERROR_LENGTH = 200;
const ERRORS_SHOWN = 3;

function lasts(pass: Pass, cause: string, waitedMs: number): boolean {
  if (pass.openAs(cause)) return true;
  return pass.settled && waitedMs >= pass.thresholds.unservedAfter;
}

async function noneRunning(pass: Pass): Promise<Observation | undefined> {
  const cause = "no-node";
  const since = pass.recall<number>(cause) ?? (pass.preview ? 0 : pass.now);
  pass.remember(cause, since);
  if ((await pass.once(allNodes)).some(({ name }) => pass.explained("node", name))) return;
  const lanes = (await pass.once(waitingLanes)).filter(({ why }) => why.reason === "no-node");
  const ready = await countWaiting(pass, lanes);
  // It takes a node to make a due job ready.
  const jobs = selectJobs(pass.sql, { state: "scheduled", held: false, due: true, limit: COUNT_CAP });
  const [due] = await pass.sql<[{ count: number; ageMs: number }]>`
    select count(*)::int, coalesce(date_part('epoch', now() - min(run_at)) * 1000, 0) as "ageMs" from (${jobs}) j`;
  const waiting = {
    waiting: ready.waiting + due.count,
    capped: ready.capped || due.count === COUNT_CAP,
    oldestAgeMs: Math.round(Math.max(ready.oldestAgeMs, due.ageMs)),
  };
  // A restart in the middle of an old backlog is given its time too.
  if (waiting.waiting === 0 || !lasts(pass, cause, Math.min(waiting.oldestAgeMs, pass.now - since))) return;
  const preview = "Run signalbox worker, or signalbox start, with this database.";
  return {
    cause,
    severity: "critical",
    subject: { type: "node", name: "all" },
    summary: `No node is running, so no job will start.${waitingSentence(waiting)}`,
    harm: { extent: [waiting.waiting, waiting.oldestAgeMs] },
    evidence: waitingEvidence(waiting, lanes),
    remedies: [{ id: "start-node", label: "Start a node", preview }],
    explains: lanes.map(({ task }) => ({ type: "task", name: task })),
  };
}

async function undeclared(pass: Pass, lanes: Some<WaitingLane>): Promise<Observation | undefined> {
  const [{ task, why, stalledMs }] = lanes;
  const cause = `no-node:task:${task}`;
  if (pass.explained("task", task) || !lasts(pass, cause, stalledMs)) return;
  const waiting = await countWaiting(pass, lanes);
  const declared = (await pass.once(liveNodes)).flatMap(({ declares }) => declares.tasks);
  const hint = declared.includes(task) ? "" : didYouMean(task, declared);
  const jobs = counted(waiting.waiting, "waiting job", waiting.capped);
  const cancel: Offer = {
    id: "cancel-jobs",
    label: "Cancel the jobs",
    ...previewed(`Cancel ${jobs} of task ${task}`, "They can be rerun from History."),
    destructive: true,
    steps: lanes.map(({ queue }) => ({
      do: "bulk",
      request: { target: "jobs", action: "cancel", filter: { task, queue, state: "ready" } },
    })),
  };
  const deploy = `Start a node whose config has task ${task} and queue ${listed(lanes.map(({ queue }) => queue))}.`;
  return {
    cause,
    severity: "warning",
    subject: { type: "task", name: task },
    summary: `${why.message}.${hint}${waitingSentence(waiting)}`,
    harm: { extent: [waiting.waiting, waiting.oldestAgeMs], diagnosis: why.message },
    reach: { since: pass.now - stalledMs },
    evidence: waitingEvidence(waiting, lanes),
    remedies: [{ id: "deploy-task", label: "Deploy the task", preview: deploy }, cancel],
    explains: [{ type: "task", name: task }],
  };
}

/** One finding, since the usual cause, a `setup` that throws, is the same in every pool and on every node. */
async function workersFail(pass: Pass): Promise<Observation | undefined> {
  const failing = (await pass.once(liveNodes)).flatMap(({ name: node, status }) =>
    status.pools.flatMap(({ name: pool, startError }) =>
      startError ? { node, pool, startError: maskError(startError) } : [],
    ),
  );
  const [first] = failing;
  if (!first) return;
  const nodes = [...new Set(failing.map(({ node }) => node))];
  const pools = [...new Set(failing.map(({ pool }) => pool))];
  const lanes = (await pass.once(waitingLanes)).filter(
    ({ pool = "", why }) => why.reason === "pool-full" && pools.includes(pool),
  );
  const waiting = await countWaiting(pass, lanes);
  const { facts, links } = waitingEvidence(waiting, lanes);
  const firstLine = (error: string): string =>
    (error.split("\n")[0] ?? "").slice(0, ERROR_LENGTH).replace(/\.$/, "");
  const byError = groupBy(failing, ({ startError }) => firstLine(startError));
  const told = byError.slice(0, ERRORS_SHOWN).map((same) => {
    const where = listed([...new Set(same.map(({ node }) => node))]);
    return `Workers fail to start on ${where}: ${firstLine(same[0].startError)}.`;
  });
  if (byError.length > ERRORS_SHOWN)
    told.push(`Workers shows ${counted(byError.length - ERRORS_SHOWN, "more error")}.`);
  return {
    cause: "no-node:workers",
    severity: lanes.length > 0 ? "critical" : "warning",
    subject: { type: "node", name: first.node },
    summary: `${told.join(" ")}${waitingSentence(waiting)}`,
    harm: { extent: [failing.length, waiting.waiting], diagnosis: firstLine(first.startError) },
    evidence: {
      facts: [
        ...byError.slice(0, ERRORS_SHOWN).map(([{ node, startError }]): Fact => ({
          label: byError.length > 1 ? `Error on ${node}` : "Error",
          value: startError,
          format: "code",
        })),
        { label: "Pools", value: listed(pools) },
        ...facts,
      ],
      links: [{ label: "Workers", href: consoleUrl("/workers") }, ...links],
    },
    remedies: [
      {
        id: "mend-start",
        label: "Mend the error",
        preview: "Mend what the error names. The nodes keep trying by themselves.",
      },
      {
        id: "restart-workers",
        label: "Restart the workers",
        preview: `Replace the workers of ${listed(nodes)}. Running jobs get the shutdown grace to finish.`,
        steps: nodes.map((node) => ({ do: "control-node", node, action: "restart" })),
      },
    ],
    explains: pools.map((name) => ({ type: "pool", name })),
  };
}

export const noNode: Detector = {
  kind: "no-node",
  order: 20,
  async detect(pass) {
    if ((await pass.once(liveNodes)).length === 0) return noneRunning(pass);
    pass.remember("no-node", undefined);
    const unserved = (await pass.once(waitingLanes)).filter(({ why }) => why.reason === "no-node");
    const byTask = groupBy(unserved, ({ task }) => task).map((lanes) => undeclared(pass, lanes));
    return Promise.all([workersFail(pass), ...byTask]);
  },
};
