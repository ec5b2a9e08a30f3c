import { transaction } from "../../../../db/connection";
import { formatBytes } from "../../../model/bytes";
import { formatDuration } from "../../../model/duration";
import type { Retention } from "../../../model/settings";
import type { Detector, Look } from "../detector";
import type { Fact } from "../model/api";
import type { Offer } from "../model/remedy";

interface Table {
  name: string;
  bytes: number;
  /** Of a day's partition: its class, and how long ago the day ended. Today's is negative. */
  class: keyof Retention | null;
  endedMsAgo: number | null;
}

const DAY_MS = 86_400_000;
/** Nodes drop a day within a minute of its expiry. */
const OVERDUE_MS = 3_600_000;

const LABELS: Record<string, string> = {
  completed: "completed jobs",
  failed: "failed jobs",
  deliveries: "the jobs of deliveries",
  events: "events",
  job: "waiting jobs",
  attempt: "retried attempts",
  report: "stored reports",
};

function readTables({ sql }: Look): Promise<Table[]> {
  return transaction(sql, async (tx) => {
    // Measuring a table waits for any DDL on it, and the other detectors would wait too.
    await tx`select set_config('lock_timeout', '200', true)`;
    return tx<Table[]>`
      select relname as name, coalesce(pg_total_relation_size(oid), 0)::float8 as bytes,
        case when day is not null then coalesce(substring(relname from '^job_history_([a-z]+)_'), 'events') end as class,
        date_part('epoch', (now() at time zone 'UTC') - (to_date(day, 'YYYYMMDD') + 1)) * 1000 as "endedMsAgo"
      from pg_class, substring(relname from '^(?:job_history_[a-z]+|event)_([0-9]{8})$') as day
      where relnamespace = 'signalbox'::regnamespace and relkind = 'r'`;
  });
}

const sum = (tables: Table[]): number => tables.reduce((total, { bytes }) => total + bytes, 0);

/** Each kind of data: its size, and what it comes to if every day of its retention is like the larger of the last two. */
function partsOf(tables: Table[], retention: Retention): { label: string; bytes: number; heading: number }[] {
  const keys = new Set(tables.map((table) => table.class ?? table.name));
  return [...keys].map((key) => {
    const own = tables.filter((table) => (table.class ?? table.name) === key);
    const days = own.filter(({ endedMsAgo }) => endedMsAgo !== null && endedMsAgo < DAY_MS);
    const kept = days[0]?.class ? retention[days[0].class] / DAY_MS + 1 : 0;
    const heading = Math.max(sum(own), ...days.map(({ bytes }) => bytes * kept));
    return {
      label: Object.hasOwn(LABELS, key) ? String(LABELS[key]) : `the table ${key}`,
      bytes: sum(own),
      heading,
    };
  });
}

function remediesFor(tables: Table[], expired: Table[], retention: Retention): Offer[] {
  const old = tables.filter((table) => table.class === "completed" && (table.endedMsAgo ?? 0) >= DAY_MS);
  const offers: (Offer | false)[] = [
    expired.length > 0 && {
      id: "drop-expired-history",
      label: "Drop what has expired",
      preview: `Free ${formatBytes(sum(expired))} that is past retention. This waits for any transaction that reads it.`,
      steps: [{ do: "drop-history", retention }],
    },
    old.some((table) => !expired.includes(table)) && {
      id: "drop-old-history",
      label: "Drop old completed jobs",
      preview: `Delete completed jobs from before yesterday, which frees ${formatBytes(sum(old))}. Failures, deliveries and events keep their retention.`,
      destructive: true,
      steps: [
        { do: "drop-history", retention: { ...retention, completed: Math.min(retention.completed, DAY_MS) } },
      ],
    },
    {
      id: "shorten-retention",
      label: "Keep less, or allow more",
      preview: "In the config, shorten retention. If the disk has room, raise findings.storageLimitMb.",
    },
  ];
  return offers.filter((offer) => offer !== false);
}

export const storageGrowth: Detector = {
  kind: "storage-growth",
  everyPasses: 30,
  async detect(look) {
    const { retention, findings } = look.settings.engine;
    const limit = findings.storageLimitMb * 2 ** 20;
    const tables = await readTables(look);
    const parts = partsOf(tables, retention).sort((a, b) => b.heading - a.heading);
    const [total, heading] = [sum(tables), parts.reduce((all, part) => all + part.heading, 0)];
    const expired = tables.filter(
      (table) => table.class && (table.endedMsAgo ?? 0) > retention[table.class] + OVERDUE_MS,
    );
    const piling = sum(expired) > limit / 20;
    const [largest] = parts;
    if (!largest || (heading <= limit * (look.openAs("storage-growth") ? 0.95 : 1) && !piling)) return [];

    const oldestMs = Math.max(...expired.map(({ endedMsAgo }) => endedMsAgo ?? 0));
    const outlook = total > limit ? "over" : `and are heading for ${formatBytes(heading)}, against`;
    // The parts are in the order of what they will come to, which need not be that of their sizes now.
    const now = parts.reduce((most, part) => (part.bytes > most.bytes ? part : most));
    const summary = [
      `Signalbox's tables take ${formatBytes(total)}, ${outlook} the limit of ${formatBytes(limit)}.`,
      `The largest part is ${now.label}, at ${formatBytes(now.bytes)}.`,
      largest !== now && `It will be ${largest.label}, at ${formatBytes(largest.heading)}.`,
      piling &&
        `${formatBytes(sum(expired))} is past retention and has not been dropped, the oldest from ${formatDuration(oldestMs)} ago.`,
      "If the disk fills, no job can be enqueued or finished.",
    ];
    const sizes = parts
      .slice(0, 4)
      .map(({ label, bytes }): Fact => ({ label: `Size of ${label}`, value: bytes, format: "bytes" }));
    return [
      {
        cause: "storage-growth",
        severity: "warning",
        subject: { type: "database", name: "signalbox" },
        summary: summary.filter(Boolean).join(" "),
        harm: { extent: [total, heading] },
        evidence: {
          facts: [
            { label: "Size", value: total, format: "bytes" },
            { label: "At full retention", value: Math.round(heading), format: "bytes" },
            ...sizes,
          ],
          links: [],
        },
        remedies: remediesFor(tables, expired, retention),
      },
    ];
  },
};
