import { readTableSizes, type TableSize } from "../../../engine/store";
import type { Retention } from "../../../model/config/settings";
import { formatDuration } from "../../../model/duration";
import { groupBy } from "../../../model/group-by";
import { compact, sumOf } from "../../../model/lists";
import { formatBytes } from "../../../model/text/bytes";
import type { Detector, Offer } from "../../findings";
import type { Fact } from "../../findings/model/api";

const DAY_MS = 86_400_000;
/** Nodes drop a day within a minute of its expiry. */
const OVERDUE_MS = 3_600_000;

const LABELS = new Map([
  ["completed", "completed jobs"],
  ["failed", "failed jobs"],
  ["deliveries", "the jobs of deliveries"],
  ["events", "events"],
  ["live", "waiting jobs"],
  ["retried", "retried attempts"],
  ["report", "stored reports"],
]);

const sum = (tables: TableSize[]): number => sumOf(tables, ({ bytes }) => bytes);

/** A kind of data: its size, and what it comes to if every day of its retention is like the larger of the last two. */
type Part = { label: string; bytes: number; projected: number };

function partsOf(tables: TableSize[], retention: Retention): Part[] {
  return groupBy(tables, ({ holds }) => holds).map((own) => {
    const [{ holds }] = own;
    const days = own.filter(({ endedMsAgo }) => endedMsAgo !== null && endedMsAgo < DAY_MS);
    const kept = days[0]?.class ? retention[days[0].class] / DAY_MS + 1 : 0;
    const projected = Math.max(sum(own), ...days.map(({ bytes }) => bytes * kept));
    return { label: LABELS.get(holds) ?? `the table ${holds}`, bytes: sum(own), projected };
  });
}

function remediesFor(tables: TableSize[], expired: TableSize[], retention: Retention): Offer[] {
  const old = tables.filter((table) => table.class === "completed" && (table.endedMsAgo ?? 0) >= DAY_MS);
  return compact<Offer>([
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
  ]);
}

export const storageGrowth: Detector = {
  kind: "storage-growth",
  order: 160,
  everyPasses: 30,
  async detect(pass) {
    const { retention } = pass.settings.engine;
    const limit = pass.thresholds.storageLimitMb * 2 ** 20;
    const tables = await readTableSizes(pass.sql);
    const parts = partsOf(tables, retention).sort((a, b) => b.projected - a.projected);
    const [total, projected] = [sum(tables), sumOf(parts, (part) => part.projected)];
    const expired = tables.filter(
      (table) => table.class && (table.endedMsAgo ?? 0) > retention[table.class] + OVERDUE_MS,
    );
    const expiredPilesUp = sum(expired) > limit / 20;
    const [largest] = parts;
    if (!largest || (projected <= limit * (pass.openAs("storage-growth") ? 0.95 : 1) && !expiredPilesUp))
      return;

    const oldestMs = Math.max(...expired.map(({ endedMsAgo }) => endedMsAgo ?? 0));
    const outlook = total > limit ? "over" : `and are heading for ${formatBytes(projected)}, against`;
    // The parts are in the order of what they will come to, which need not be that of their sizes now.
    const now = parts.reduce((most, part) => (part.bytes > most.bytes ? part : most));
    const summary = [
      `Signalbox's tables take ${formatBytes(total)}, ${outlook} the limit of ${formatBytes(limit)}.`,
      `The largest part is ${now.label}, at ${formatBytes(now.bytes)}.`,
      largest !== now && `It will be ${largest.label}, at ${formatBytes(largest.projected)}.`,
      expiredPilesUp &&
        `${formatBytes(sum(expired))} is past retention and has not been dropped, the oldest from ${formatDuration(oldestMs)} ago.`,
      "If the disk fills, no job can be enqueued or finished.",
    ];
    const sizes = parts
      .slice(0, 4)
      .map(({ label, bytes }): Fact => ({ label: `Size of ${label}`, value: bytes, format: "bytes" }));
    return {
      cause: "storage-growth",
      severity: "warning",
      subject: { type: "database", name: "signalbox" },
      summary: summary.filter(Boolean).join(" "),
      harm: { extent: [total, projected] },
      evidence: {
        facts: [
          { label: "Size", value: total, format: "bytes" },
          { label: "At full retention", value: Math.round(projected), format: "bytes" },
          ...sizes,
        ],
        links: [],
      },
      remedies: remediesFor(tables, expired, retention),
    };
  },
};
