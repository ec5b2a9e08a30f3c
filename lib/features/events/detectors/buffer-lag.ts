import type { Override } from "../../../config/overrides";
import { formatDuration } from "../../../model/duration";
import { groupBy } from "../../../model/group-by";
import { maskError } from "../../../model/masking/mask-error";
import { counted, formatCount, listed } from "../../../model/text/words";
import type { Detector, Offer, Pass } from "../../findings";
import type { Fact } from "../../findings/model/api";
import { eventOverrides, withOverrides } from "../event-settings";
import type { DropCause } from "../model/collector";
import { ALLOWANCE_MS, LOST_AFTER_MS } from "../model/collector";
import { eventSettingFields, worstCase, type EventSettings } from "../model/config";

interface Flow {
  buffered: number;
  /** The collector with the oldest event, and why its flush fails if it does. */
  slowest: { name: string; since: string; error: string | null } | null;
  staged: number;
  stagedSince: Date | null;
  movedAt: Date | null;
  drop: { collector: string | null; cause: DropCause; count: number } | null;
}

const LEAST_LAG_MS = 10_000;
const DROPS_COUNT_FOR_MS = 60_000;
const OVERDUE = "buffer-lag:overdue";
const INTERVALS = ["samplingInterval", "maxFlushInterval", "stagingInterval"];

const DROPPED_BECAUSE: Partial<Record<DropCause, string>> = {
  "buffers-full": "all its buffers were full",
  flood: "a job tracked them faster than its worker could pass them on",
  "write-failed": "it could not write them to the database",
};

async function readFlow({ sql }: Pass): Promise<Flow> {
  const [flow] = await sql<[Flow]>`
    with live as (
      select name, status from signalbox.collector where reported_at > now() - ${LOST_AFTER_MS}::int * interval '1 ms')
    select staging.*,
      (select coalesce(sum((status ->> 'buffered')::int8), 0)::float8 from live) as buffered,
      (select json_build_object('name', name, 'since', status ->> 'oldestAt', 'error', left(status #>> '{retry,error}', 200))
       from live where status ->> 'oldestAt' is not null order by status ->> 'oldestAt' limit 1) as slowest,
      (select max(moved_at) from signalbox.event_flush) as "movedAt",
      (select json_build_object('collector', c.name, 'cause', cause, 'count', count)
       from signalbox.event_drop d left join signalbox.collector c on c.id = d.collector_id
       where d.at > now() - ${DROPS_COUNT_FOR_MS}::int * interval '1 ms' and cause = any (${Object.keys(DROPPED_BECAUSE)}::text[])
       order by count desc limit 1) as drop
    from (select coalesce(sum(count), 0)::float8 as staged, min(oldest_at) as "stagedSince"
          from signalbox.event_flush where moved_at is null and not dropped) staging`;
  return flow;
}

function remediesFor({ buffered, staged, drop }: Flow, inForce: EventSettings, changed: string[]): Offer[] {
  const maxBuffers = inForce.maxBuffers * 2;
  const offers: (Offer | false)[] = [
    changed.length > 0 && {
      id: "reset-event-settings",
      label: "Restore the config's settings",
      preview: `Put ${listed(changed, 9)} back to the config's values, and store what waits.`,
      steps: [
        { do: "change-event-settings", patch: Object.fromEntries(changed.map((setting) => [setting, null])) },
        { do: "flush-events" },
      ],
    },
    drop?.cause === "buffers-full" &&
      eventSettingFields.maxBuffers.safeParse(maxBuffers).success && {
        id: "add-buffers",
        label: "Double the buffers",
        preview: `Raise maxBuffers from ${inForce.maxBuffers} to ${maxBuffers}. Each collector may use twice the memory.`,
        steps: [{ do: "change-event-settings", patch: { maxBuffers } }],
      },
    {
      id: "flush-events",
      label: "Flush and move now",
      preview: `Store the ${counted(buffered + staged, "waiting event")} now. The settings stay as they are.`,
      steps: [{ do: "flush-events" }],
    },
  ];
  return offers.filter((offer) => offer !== false);
}

interface Overdue {
  /** The stage that the oldest event is in, and the delay that the settings allow. */
  key: string;
  since: number;
}

/**
 * For how long this stage has had an overdue event under these settings. An event brings its age along from a stage, or
 * from settings, that held it up before, so its age alone convicts no one.
 */
function overdueFor(pass: Pass, key: string | undefined): number {
  const before = pass.recall<Overdue>(OVERDUE);
  // A single pass has no earlier one to compare with.
  const first = pass.preview && !before && !pass.openAs("buffer-lag") ? 0 : pass.now;
  const since = before && before.key === key ? before.since : first;
  pass.remember(OVERDUE, key && { key, since });
  return pass.now - since;
}

/** "ana's change to samplingInterval and ben's change to stagingInterval" */
function blameSettings(overrides: readonly Override[]): string {
  const slowed = overrides.filter(({ setting }) => INTERVALS.includes(setting));
  const changes = groupBy(slowed, ({ changedBy }) => changedBy).map(
    (own) => `${own[0].changedBy}'s change to ${listed(own.map(({ setting }) => setting))}`,
  );
  return changes.join(", and ") || "the config's intervals";
}

export const bufferLag: Detector = {
  kind: "buffer-lag",
  order: 140,
  async detect(pass) {
    const { now, settings, thresholds } = pass;
    const events = withOverrides(settings.engine.events, []);
    const inForce = withOverrides(events, settings.overrides);
    const allowed = worstCase(inForce);
    const worstMs = allowed.totalMs;
    // A delay that the config asks for is no fault.
    const limitMs =
      thresholds.laggingAfter ?? Math.max(LEAST_LAG_MS, worstCase(events).totalMs + ALLOWANCE_MS);
    const flow = await readFlow(pass);
    const { slowest, stagedSince, movedAt, drop } = flow;
    const bufferMs = slowest ? now - Date.parse(slowest.since) : 0;
    const stagedMs = stagedSince ? now - stagedSince.getTime() : 0;
    const lagMs = Math.max(bufferMs, stagedMs, 0);
    const bySettings = worstMs > limitMs && lagMs <= worstMs + ALLOWANCE_MS;
    // Under slow settings the lag falls to nothing at each move, though its cause remains.
    const inUse = lagMs > 0 || (movedAt !== null && now - movedAt.getTime() < worstMs);
    const stage = bufferMs >= stagedMs ? "buffer" : "staging";
    const overdueMs = overdueFor(pass, lagMs > limitMs ? `${stage}:${worstMs}` : undefined);
    const lagging = bySettings
      ? lagMs > limitMs || (pass.openAs("buffer-lag") !== undefined && inUse)
      : lagMs > limitMs && overdueMs > Math.min(allowed[`${stage}Ms`], limitMs) + ALLOWANCE_MS;
    if (!lagging && !drop) return [];

    const overrides = eventOverrides(settings.overrides);
    const collector = drop?.collector ?? (stage === "buffer" ? slowest?.name : undefined);
    const waiting = flow.buffered + flow.staged;
    const why = bySettings
      ? `Events take up to ${formatDuration(worstMs)} to appear, because of ${blameSettings(overrides)}.`
      : stage === "buffer"
        ? `Collector ${slowest?.name} is not flushing its events${slowest?.error ? `: ${maskError(slowest.error)}` : ""}.`
        : "Staged events are not being moved to the event table. A lock on it, or a slow database, can do that.";
    const summary = [
      drop &&
        `Collector ${drop.collector ?? "(gone)"} is dropping events, ${formatCount(drop.count)} so far, because ${DROPPED_BECAUSE[drop.cause]}.`,
      lagging && why,
      lagging &&
        waiting > 0 &&
        `${counted(waiting, "event")} ${waiting === 1 ? "waits" : "wait"}, the oldest for ${formatDuration(lagMs)}.`,
    ];
    const facts: Fact[] = [
      { label: "Oldest event", value: lagMs, format: "duration" },
      { label: "Longest that the settings allow", value: worstMs, format: "duration" },
      { label: "In buffers", value: flow.buffered },
      { label: "Staged", value: flow.staged },
    ];
    const toReset = bySettings || drop ? overrides.map(({ setting }) => setting) : [];
    return [
      {
        cause: "buffer-lag",
        severity: drop ? "critical" : "warning",
        subject: { type: "collector", name: (bySettings && !drop ? undefined : collector) ?? "all" },
        summary: summary.filter(Boolean).join(" "),
        harm: { extent: [drop?.count ?? 0, lagMs], diagnosis: drop?.cause ?? (bySettings ? why : stage) },
        evidence: { facts, links: [{ label: "Event buffers", href: "/events" }] },
        // Resetting would undo the buffers that an operator has added against the drops.
        remedies: remediesFor(flow, inForce, drop && inForce.maxBuffers > events.maxBuffers ? [] : toReset),
      },
    ];
  },
};
