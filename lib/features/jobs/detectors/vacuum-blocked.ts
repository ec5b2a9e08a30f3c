import { quoteText } from "../../../../db/sql-text";
import { readLiveStorage } from "../../../engine/store";
import { formatDuration } from "../../../model/duration";
import { pick } from "../../../model/pick";
import { counted } from "../../../model/text/words";
import { jobHref, previewed, type Detector, type Offer, type Pass } from "../../findings";
import { readHorizonHolders, type HorizonHolder } from "./horizon-holders";

const SEEN = "vacuum-blocked:seen";
/** However young the holder is, this many finished jobs have left enough dead rows to slow claims. */
const HARMFUL_JOBS = 50_000;
const HARMFUL_AFTER_MS = 10_000;
const CRITICAL_JOBS = 1_000_000;

function describe({ type, name, application, user, state, jobId }: HorizonHolder): string {
  if (type === "slot") return `The ${state} replication slot ${name}`;
  if (type === "prepared") return `The prepared transaction ${name}`;
  if (type === "standby") return `A query on the standby ${application || name}`;
  const who = [application, user && `user ${user}`, state].filter(Boolean).join(", ");
  return jobId
    ? `The transaction of job ${jobId} (session ${name})`
    : `The transaction of session ${name} (${who})`;
}

function remedyFor({ type, name, since, jobId }: HorizonHolder): Offer {
  if (type === "slot") {
    const preview = `Bring its standby back. If that is gone for good, run: select pg_drop_replication_slot(${quoteText(name)})`;
    return { id: "drop-slot", label: "Catch up or drop the slot", preview };
  }
  if (type === "prepared") {
    const preview = `Only its coordinator knows whether it must commit. Run COMMIT PREPARED ${quoteText(name)}, or ROLLBACK PREPARED.`;
    return { id: "finish-prepared", label: "Commit it or roll it back", preview };
  }
  if (type === "standby") {
    const preview = "End the long query there, or turn hot_standby_feedback off.";
    return { id: "end-standby-query", label: "End the standby's query", preview };
  }
  if (jobId) {
    return {
      id: "kill-jobs",
      label: "Kill the job",
      ...previewed(`Kill job ${jobId}`, "Its transaction rolls back, and it is not retried."),
      destructive: true,
      steps: [{ do: "kill-jobs", ids: [jobId] }],
    };
  }
  if (!since) {
    const preview = `Signalbox's database role may not see or end this session. As one that may, run: select pg_terminate_backend(${name})`;
    return { id: "end-session-by-hand", label: "End the session", preview };
  }
  return {
    id: "end-session",
    label: "End the session",
    preview: `End database session ${name}, if it is still in this transaction. What that has not committed rolls back, and its client gets an error.`,
    destructive: true,
    steps: [{ do: "end-session", pid: Number(name), since: since.toISOString() }],
  };
}

/** The oldest holder whose horizon has stood still since the last pass. A long transaction's may be moving on. */
async function readOldest(pass: Pass): Promise<(HorizonHolder & { heldMs: number }) | undefined> {
  const keyOf = ({ type, name, horizon }: HorizonHolder): string => `${type}:${name}:${horizon}`;
  const holders = await readHorizonHolders(pass.sql);
  const seen = pass.recall<Record<string, number>>(SEEN) ?? {};
  const firstSeen = (holder: HorizonHolder): number => seen[keyOf(holder)] ?? pass.now;
  pass.remember(SEEN, Object.fromEntries(holders.map((holder) => [keyOf(holder), firstSeen(holder)])));
  return holders
    .filter((holder) => keyOf(holder) in seen)
    .map((holder) => ({ ...holder, heldMs: pass.now - (holder.since?.getTime() ?? firstSeen(holder)) }))
    .sort((a, b) => b.heldMs - a.heldMs)[0];
}

export const vacuumBlocked: Detector = {
  kind: "vacuum-blocked",
  order: 150,
  async detect(pass) {
    const { vacuumBlockedAfter } = pass.thresholds;
    const oldest = await readOldest(pass);
    if (!oldest || oldest.heldMs < Math.min(vacuumBlockedAfter, HARMFUL_AFTER_MS)) return;
    const { type, name, since, jobId, heldMs } = oldest;
    const application = oldest.application ?? "";
    const [{ finished }] = await pass.sql<[{ finished: number }]>`
      select coalesce(sum(completed + failed + killed), 0)::float8 as finished
      from signalbox.task_stat
      where at > now() - least(${heldMs}::float8 * interval '1 ms', interval '1 hour') - interval '10 seconds' and queue <> ''`;
    // A job that runs too long is a stuck job. Its transaction is a cause of its own only once it does harm.
    const ours = application.startsWith("signalbox:");
    if (finished < HARMFUL_JOBS && (ours || heldMs < vacuumBlockedAfter)) return;

    const { deadRows, bytes } = await readLiveStorage(pass.sql);
    const session = pick(oldest, ["user", "state", "query", "jobId"]);
    const holder = { ...session, pid: Number(name), application, since: since?.toISOString() ?? null };
    const span = heldMs > 3_600_000 ? "in the last hour" : "meanwhile";
    const harm =
      finished > 0
        ? `${counted(finished, "job")} ran ${span}, and their dead rows slow every claim`
        : "Each job that runs meanwhile leaves dead rows, which slow every claim";
    return {
      // Of this very transaction, so that a remedy can never reach the next holder in its place.
      cause: `vacuum-blocked:${type}:${name}${since ? `:${since.getTime()}` : ""}`,
      severity: finished >= CRITICAL_JOBS ? "critical" : "warning",
      subject: { type: "database", name: `${type === "prepared" ? "prepared transaction" : type} ${name}` },
      summary: `${describe(oldest)} has held back vacuum for ${since ? "" : "at least "}${formatDuration(heldMs)}. ${harm}.`,
      harm: { extent: [heldMs] },
      evidence: {
        facts: [
          { label: "Held for", value: heldMs, format: "duration" },
          { label: "Dead rows in the job table", value: deadRows },
          { label: "Size of the job table", value: bytes, format: "bytes" },
        ],
        links: jobId ? [{ label: `Job ${jobId}`, href: jobHref(jobId) }] : [],
        holder: type === "session" || type === "standby" ? holder : undefined,
      },
      remedies: [remedyFor(oldest)],
    };
  },
};
