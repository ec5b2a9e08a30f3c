import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { besidesPlaces } from "../../../model/pool-use";
import { FOREGROUND, WRITE_TASK } from "../../../model/sync";
import { counted } from "../../../model/words";
import { addWorkers } from "../culprit-remedies";
import { behindSentence, culpritHarm, describeCulprit, whereClause } from "../describe-culprit";
import type { Detector } from "../detector";
import { groupBy, runningJobs } from "../reads/running";
import { stuckGroups } from "../reads/stuck";
import { thresholdsOf } from "../thresholds";
import { named } from "../words";

export const semaphoresExhausted: Detector = {
  kind: "semaphores-exhausted",
  async detect(look) {
    const writes = (await look.once(runningJobs)).filter(({ task }) => task === WRITE_TASK);
    const holders = groupBy(writes, ({ cause }) => cause);
    // While rules take turns at holding the most, the finding stays with the one that it began with.
    const jobs = holders.find(([{ cause }]) => look.openAs(cause) === "semaphores-exhausted") ?? holders[0];
    if (!jobs) return [];
    const [{ cause, culprit, ranMs }] = jobs;

    const total = look.settings.pools.get(FOREGROUND)?.workers ?? 0;
    const [{ inUse, queued, waitedMs }] = await look.sql<
      [{ inUse: number; queued: number; waitedMs: number }]
    >`
      select count(claim)::int as "inUse", count(*) filter (where claim is null)::int as queued,
        coalesce(date_part('epoch', now() - min(created_at) filter (where claim is null)) * 1000, 0) as "waitedMs"
      from signalbox.sync_write w, lateral (select claim, created_at from signalbox.job where id = w.job_id limit 1) j`;
    if (inUse < total) return [];
    const stuck = (await look.once(stuckGroups)).find((group) => group.cause === cause);
    // Callers may give up sooner than the threshold, so semaphores that none has let go of count too.
    const allHeldMs = writes.length >= total ? (writes.at(-1)?.ranMs ?? 0) : 0;
    const lasting = Math.max(waitedMs, allHeldMs) >= thresholdsOf(look.settings).exhaustedAfter;
    if (!lasting && !stuck && look.openAs(cause) !== "semaphores-exhausted") return [];

    const href = consoleUrl("/transactions");
    const described = await describeCulprit(look, jobs, stuck, {
      facts: [
        {
          label: "Semaphores in use",
          value: `${total} of ${total}${besidesPlaces({ busyLeaving: inUse - total })}`,
          href,
        },
        { label: "Callers queued", value: queued, href },
        { label: "Longest wait", value: Math.round(waitedMs), format: "duration" },
      ],
      links: [],
    });
    const who = culprit.type === "rule" ? `${named(culprit)} has` : "Writes have";
    const held = `held ${Math.min(jobs.length, total)} of ${counted(total, "semaphore")} for ${formatDuration(ranMs)}`;
    const callers = queued
      ? `${counted(queued, "caller")} ${queued === 1 ? "is" : "are"} queued, the first for ${formatDuration(waitedMs)}.`
      : "The next write with a sync rule will queue.";
    return [
      {
        ...described,
        cause,
        severity: "critical",
        summary: `${who} ${held}${whereClause(stuck)}.${behindSentence(stuck)} ${callers}`,
        harm: culpritHarm(jobs, stuck, queued),
        remedies: [...described.remedies, ...(stuck ? [] : addWorkers(look, FOREGROUND, "semaphores"))],
        explains: [
          ...described.explains,
          { type: "pool", name: FOREGROUND },
          { type: "queue", name: FOREGROUND },
        ],
      },
    ];
  },
};
