import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { counted, listed } from "../../../model/text/words";
import { previewed, type Detector, type Observation, type Offer, type Pass } from "../../findings";
import { bulkStep, leaveUnsent } from "./remedies";
import { retriedDeliveries } from "./retried-deliveries";

/** `unrecorded` is past its deadline and no node has come to it, so it counts subscriptions, not occurrences. */
type DeliveryStatus = "unrecorded" | "late" | "missed";

interface Group {
  status: DeliveryStatus;
  count: number;
  subscriptions: number;
  /** These are of the one that was due first. */
  name: string;
  dueAt: Date;
  jobId: string | null;
  anyNode: boolean;
}

const CAP = 5000;

function readGroups({ sql, thresholds }: Pass): Promise<Group[]> {
  return sql<Group[]>`
    with live as (select exists (select from signalbox.node where lease_until > now()) as "anyNode"),
    undelivered as (
      (select 'unrecorded' as status, id as subscription_id, name, next_due_at as due_at, null::int8 as job_id
       from signalbox.subscription
       where next_due_at < now() - interval '1 second'
         and next_due_at + (offset_ms + deadline_ms) * interval '1 ms' < now()
         -- A live node leaves a schedule alone only if it has left the config.
         and not (declared and (select "anyNode" from live))
       order by next_due_at limit ${CAP}::int)
      union all
      (select 'late', subscription_id, name, due_at, job_id from signalbox.delivery
       where state = 'pending' and late_at < now() and cause is null
         -- What an operator has started gets its whole time again.
         and (reruns = 0 and origin <> 'backfill' or coalesce(rerun_at, created_at) + (late_at - due_at) < now())
       order by late_at limit ${CAP}::int)
      union all
      (select 'missed', subscription_id, name, due_at, null from signalbox.delivery d
       where state = 'missed' and not dismissed and cause = 'overdue'
         and finished_at > now() - ${thresholds.deliveryWindow}::float8 * interval '1 ms'
         and exists (select from signalbox.subscription s where s.id = d.subscription_id)
       order by finished_at desc limit ${CAP}::int))
    select g.*, first.name, first.due_at as "dueAt", first.job_id as "jobId", live.*
    from (select status, count(*)::int, count(distinct subscription_id)::int as subscriptions from undelivered group by 1) g,
      lateral (select * from undelivered where status = g.status order by due_at limit 1) first, live
    order by status desc`;
}

function tell({ status, count, subscriptions, name, dueAt, anyNode }: Group, now: number): string {
  const ago = `${formatDuration(now - dueAt.getTime())} ago`;
  const others = counted(subscriptions - 1, "other subscription", count === CAP);
  const whose = subscriptions === 1 ? name : listed([name, others]);
  const deliveries = `${counted(count, "delivery", count === CAP)} of ${whose}`;
  const due = `${count === 1 ? "It" : "The first"} was due ${ago}`;
  if (status === "unrecorded") {
    const why = anyNode ? "no node has come to it" : "no node is running";
    return `${whose} ${count === 1 ? "has" : "have"} not run by the deadline, since ${why}. ${due}.`;
  }
  if (status === "missed")
    return `${deliveries} ${count === 1 ? "was" : "were"} missed while no node ran. ${due}.`;
  const why = anyNode ? "" : ", and no node is running";
  return `${deliveries} ${count === 1 ? "is" : "are"} undelivered past the deadline. ${due}${why}.`;
}

function remediesForMissed({ count, subscriptions, dueAt }: Group, earliest: number): Offer[] {
  const from = new Date(count === CAP ? Math.min(dueAt.getTime(), earliest) : dueAt).toISOString();
  const missed = { state: "missed", cause: "overdue" } as const;
  const filter = { ...missed, state: ["missed"], from };
  const deliveries = counted(count, "missed delivery", count === CAP);
  const all: Offer = {
    id: "rerun-deliveries",
    label: "Run the missed deliveries",
    ...previewed(`Run ${deliveries} now`, "Each keeps its own due time."),
    steps: [bulkStep("rerun", filter)],
  };
  const whose = counted(subscriptions, "subscription");
  const latest: Offer = {
    id: "rerun-latest-deliveries",
    label: "Run only the latest",
    ...previewed(`Run the latest missed delivery of ${whose}`, "The earlier ones are left unsent."),
    steps: [
      { do: "dismiss-deliveries", ...missed, exceptLatest: true },
      bulkStep("rerun", filter, { latestOnly: true }),
    ],
  };
  return [all, ...(count > subscriptions ? [latest] : []), leaveUnsent(deliveries, missed)];
}

function remediesFor(group: Group, earliest: number): Offer[] {
  const { status, jobId, anyNode } = group;
  if (status === "missed") return remediesForMissed(group, earliest);
  if (!anyNode) {
    const preview = "Run signalbox worker. Each subscription then catches up as its catchUp says.";
    return [{ id: "start-node", label: "Start a node", preview, href: "/workers" }];
  }
  const href = jobId ? consoleUrl("/jobs/:id", { params: { id: jobId } }) : "/workers";
  const preview = jobId ? "The oldest one's job says what it waits for." : "See whether the nodes keep up.";
  return [{ id: "see-why", label: "See what holds them up", preview, href }];
}

const PLACES: Record<DeliveryStatus, { label: string; href: string }> = {
  unrecorded: { label: "Subscriptions overdue", href: "/subscriptions?order=next" },
  late: { label: "Late deliveries", href: "/deliveries?state=pending" },
  missed: { label: "Missed deliveries", href: "/deliveries?state=missed" },
};

/** Those that no destination is to blame for. */
async function untriedDeliveries(pass: Pass): Promise<Observation[]> {
  const groups = await readGroups(pass);
  const [first] = groups;
  if (!first) return [];
  const earliest = pass.now - pass.thresholds.deliveryWindow;
  const offers = groups.toReversed().flatMap((group) => remediesFor(group, earliest));
  const oldest = Math.min(...groups.map(({ dueAt }) => dueAt.getTime()));
  return [
    {
      cause: "missed-deliveries",
      severity: "critical",
      subject: { type: "subscription", name: first.name },
      summary: groups.map((group) => tell(group, pass.now)).join(" "),
      harm: {
        extent: [groups.reduce((sum, { count }) => sum + count, 0), pass.now - oldest],
        diagnosis: first.anyNode ? groups.map(({ status }) => status).join() : "no-node",
      },
      reach: { since: oldest, deliveries: [{ cause: "overdue" }] },
      evidence: {
        facts: [
          ...groups.map(({ status, count }) => ({ ...PLACES[status], value: count })),
          { label: "First due", value: new Date(oldest).toISOString(), format: "time" },
        ],
        links: groups.map(({ status }) => PLACES[status]),
      },
      remedies: offers.filter(({ id }, index) => offers.findIndex((offer) => offer.id === id) === index),
    },
  ];
}

export const missedDeliveries: Detector = {
  kind: "missed-deliveries",
  order: 90,
  detect: async (pass) => [...(await untriedDeliveries(pass)), ...(await retriedDeliveries(pass))],
};
