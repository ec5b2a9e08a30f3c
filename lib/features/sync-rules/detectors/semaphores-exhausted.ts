import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { groupBy } from "../../../model/group-by";
import { besidesPlaces } from "../../../model/nodes/pool-use";
import { FOREGROUND, WRITE_TASK } from "../../../model/sync";
import { counted } from "../../../model/text/words";
import { named, type Detector } from "../../findings";
import {
  addWorkers,
  behindSentence,
  describeJobs,
  harmOfJobs,
  locationPhrase,
  runningJobs,
  stuckGroups,
} from "../../queues";
import { liveWrites } from "../get-semaphores";

export const semaphoresExhausted: Detector = {
  kind: "semaphores-exhausted",
  order: 30,
  async detect(pass) {
    const writes = (await pass.once(runningJobs)).filter(({ task }) => task === WRITE_TASK);
    const holders = groupBy(writes, ({ cause }) => cause);
    // While one rule and then another holds the most, the finding stays with the one that it began with.
    const jobs = holders.find(([{ cause }]) => pass.openAs(cause) === "semaphores-exhausted") ?? holders[0];
    if (!jobs) return;
    const [{ cause, subject, ranMs }] = jobs;

    const total = pass.settings.pools.get(FOREGROUND)?.workers ?? 0;
    const { sql } = pass;
    const [{ taken, queued, waitedMs }] = await sql<[Record<"taken" | "queued" | "waitedMs", number>]>`
      select count(j.node_id)::int as taken, count(*) filter (where j.node_id is null)::int as queued,
        coalesce(date_part('epoch', now() - min(j.created_at) filter (where j.node_id is null)) * 1000, 0) as "waitedMs"
      from ${liveWrites(sql)}`;
    // A write may have ended since the pass read it. It still counts, or `stuck-job` would take its finding over.
    const inUse = Math.max(taken, writes.length);
    if (inUse < total) return;
    const stuck = (await pass.once(stuckGroups)).find((group) => group.cause === cause);
    // Callers may give up sooner than the threshold, so semaphores that none has let go of count too.
    const allHeldMs = writes.length >= total ? (writes.at(-1)?.ranMs ?? 0) : 0;
    const lasting = Math.max(waitedMs, allHeldMs) >= pass.thresholds.exhaustedAfter;
    if (!lasting && !stuck && pass.openAs(cause) !== "semaphores-exhausted") return;

    const href = consoleUrl("/transactions");
    const use = `${total} of ${total}${besidesPlaces({ busyLeaving: inUse - total })}`;
    const described = await describeJobs(pass, jobs, stuck, {
      facts: [
        { label: "Semaphores in use", value: use, href },
        { label: "Callers queued", value: queued, href },
        { label: "Longest wait", value: Math.round(waitedMs), format: "duration" },
      ],
      links: [],
    });
    const who = subject.type === "rule" ? `${named(subject)} has` : "Writes have";
    const held = `held ${Math.min(jobs.length, total)} of ${counted(total, "semaphore")} for ${formatDuration(ranMs)}`;
    const callers = queued
      ? `${counted(queued, "caller")} ${queued === 1 ? "is" : "are"} queued, the first for ${formatDuration(waitedMs)}.`
      : "The next write with a sync rule will queue.";
    return {
      ...described,
      cause,
      severity: "critical",
      summary: `${who} ${held}${locationPhrase(stuck)}.${behindSentence(stuck)} ${callers}`,
      harm: harmOfJobs(jobs, stuck, queued),
      remedies: [...described.remedies, ...(stuck ? [] : addWorkers(pass, FOREGROUND, "semaphores"))],
      explains: [
        ...described.explains,
        { type: "pool", name: FOREGROUND },
        { type: "queue", name: FOREGROUND },
      ],
    };
  },
};
