import { hostname } from "node:os";
import type { ChoreContext, NodePart, RunningChore } from "../../engine/node/node-part";
import type { EndedAttempt } from "../../engine/store";
import { within } from "../../runtime/deadline";
import { startCollector } from "./collector/start-collector";
import { EventIntake } from "./event-intake";
import { engineLine, jobFields, NO_JOB } from "./event-line";
import { withOverrides } from "./event-settings";
import { tidyEvents } from "./storage/retention";

const MESSAGE_LENGTH = 300;
/** How long the last event waits for the write under way to make room for it. */
const ROOM_MS = 1000;
const NOTABLE: Partial<Record<EndedAttempt["outcome"], string>> = {
  failed: "job.failed",
  timeout: "job.timed-out",
  killed: "job.killed",
  lost: "job.lost",
};

/** A node's collector and mover. It takes in what handlers track, and tracks what the engine does. */
function collectEvents({ sql, log, node, settings, activity, readEventPipes }: ChoreContext): RunningChore {
  const { collector, sync, stop } = startCollector({
    sql: () => sql,
    kind: "node",
    name: node.name,
    log,
    settings: () => withOverrides(settings().engine.events, settings().overrides),
  });
  const track = (job: string, name: string, data: object): void =>
    collector.add(engineLine(job, name, { node: node.name, ...data }));

  const intakes = new Set<Promise<void>>();
  readEventPipes((pipe) => {
    const intake = new EventIntake(pipe, collector);
    intakes.add(intake.done);
    void intake.done.then(() => intakes.delete(intake.done));
    return intake;
  });

  track(NO_JOB, "node.joined", { host: hostname(), pid: process.pid });
  activity
    // Its own loop says so if the database is out of reach.
    .on("settingsChanged", () => void sync().catch(() => {}))
    .on("attemptEnded", ({ job }, { outcome, worker, error }) => {
      const name = NOTABLE[outcome];
      if (!name) return;
      const data = { task: job.task, worker, error: error?.message.slice(0, MESSAGE_LENGTH) };
      track(jobFields(job.id, job.attempts + 1), name, data);
    })
    .on("burstStarted", (job, pool, worker) =>
      track(jobFields(job.id, job.attempts + 1), "burst.started", { task: job.task, pool, worker }),
    )
    .on("rescued", ({ node: lost, jobIds }) => {
      const data = { node: lost, rescuedBy: node.name };
      track(NO_JOB, "node.lost", { ...data, jobs: jobIds.length });
      for (const id of jobIds) track(jobFields(id), "job.rescued", data);
    });

  return {
    async stop(): Promise<void> {
      await Promise.all(intakes);
      await within(ROOM_MS, collector.currentWrite()?.ended ?? Promise.resolve());
      track(NO_JOB, "node.left", {});
      await stop();
    },
  };
}

export const node: NodePart = {
  chores: [{ start: collectEvents, savesOnStop: true }],
  removeExpired: (sql, { events }) => tidyEvents(sql, events),
};
