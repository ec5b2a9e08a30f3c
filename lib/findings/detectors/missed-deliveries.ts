import type { Fact } from "../../model/api/findings";
import { consoleUrl } from "../../model/api/url";
import { formatDuration } from "../../model/duration";
import type { Offer, RemedyStep } from "../../model/remedy";
import type { Detector, Look } from "../detector";
import { counted, listed } from "../words";

/** `unrecorded` is past its deadline and no node has come to it, so it counts subscriptions, not occurrences. */
type Fate = "unrecorded" | "late" | "missed";

interface Group {
  fate: Fate;
  count: number;
  subscriptions: number;
  /** These are of the one that was due first. */
  name: string;
  dueAt: Date;
  error: string | null;
  jobId: string | null;
  anyNode: boolean;
  /** How many are being sent again, and the latest due time among those. */
  retrying: number;
  lastRetryingDueAt: Date | null;
}

const CAP = 5000;

function readGroups({ sql, settings }: Look): Promise<Group[]> {
  return sql<Group[]>`
    with live as (select exists (select from signalbox.node where lease_until > now()) as "anyNode"),
    undelivered as (
      (select 'unrecorded' as fate, id as subscription_id, name, next_due_at as due_at, null as error, null::int8 as job_id
       from signalbox.subscription
       where next_due_at < now() - interval '1 second'
         and next_due_at + (offset_ms + deadline_ms) * interval '1 ms' < now()
         -- A live node leaves a schedule alone only if it has left the config.
         and not (declared and (select "anyNode" from live))
       order by next_due_at limit ${CAP}::int)
      union all
      (select 'late', subscription_id, name, due_at, left(error, 200), job_id from signalbox.delivery
       where state = 'pending' and late_at < now()
         -- What an operator has started gets its whole time again.
         and (reruns = 0 and origin <> 'backfill' or coalesce(rerun_at, created_at) + (late_at - due_at) < now()
           -- A backfill may wait its turn for long, but one that is being retried has had it.
           or origin = 'backfill' and cause is not null and coalesce(rerun_at, created_at) + (late_at - created_at) < now())
         and not dismissed
       order by late_at limit ${CAP}::int)
      union all
      (select 'missed', subscription_id, name, due_at, null, null from signalbox.delivery d
       where state = 'missed' and not dismissed and cause = 'overdue'
         and finished_at > now() - ${settings.engine.findings.deliveryWindow}::float8 * interval '1 ms'
         and exists (select from signalbox.subscription s where s.id = d.subscription_id)
       order by finished_at desc limit ${CAP}::int))
    select g.*, first.name, first.due_at as "dueAt", first.error, first.job_id as "jobId", live.*
    from (select fate, count(*)::int, count(distinct subscription_id)::int as subscriptions, count(error)::int as retrying,
            max(due_at) filter (where error is not null) as "lastRetryingDueAt"
          from undelivered group by 1) g,
      lateral (select * from undelivered where fate = g.fate order by due_at limit 1) first, live
    order by fate desc`;
}

function tell({ fate, count, subscriptions, name, dueAt, error, anyNode }: Group, now: number): string {
  const ago = `${formatDuration(now - dueAt.getTime())} ago`;
  const whose =
    subscriptions === 1
      ? name
      : listed([name, counted(subscriptions - 1, "other subscription", count === CAP)]);
  const deliveries = `${counted(count, "delivery", count === CAP)} of ${whose}`;
  const due = `${count === 1 ? "It" : "The first"} was due ${ago}`;
  if (fate === "unrecorded") {
    const why = anyNode ? "no node has come to it" : "no node is running";
    return `${whose} ${count === 1 ? "has" : "have"} not run by the deadline, since ${why}. ${due}.`;
  }
  if (fate === "missed")
    return `${deliveries} ${count === 1 ? "was" : "were"} missed while no node ran. ${due}.`;
  const why = error
    ? `, and is being retried: ${error.replace(/\.$/, "")}`
    : anyNode
      ? ""
      : ", and no node is running";
  return `${deliveries} ${count === 1 ? "is" : "are"} undelivered past the deadline. ${due}${why}.`;
}

function retryRemedies({ count, retrying, lastRetryingDueAt }: Group): Offer[] {
  if (!lastRetryingDueAt) return [];
  // Those that turn late after the preview are left alone.
  const filter = { retrying: true, late: true, to: new Date(lastRetryingDueAt.getTime() + 1).toISOString() };
  const deliveries = counted(retrying, "late delivery", count === CAP);
  return [
    {
      id: "retry-deliveries",
      label: "Retry now",
      preview: `Send ${deliveries} now, ahead of the next retry. If that fails, the retries go on.`,
      steps: [{ do: "bulk", request: { target: "deliveries", action: "retry", filter } }],
    },
    {
      id: "give-up-deliveries",
      label: "Give up",
      preview: `Stop retrying ${deliveries}. They stay in Deliveries as failed, where you can still rerun them.`,
      steps: [{ do: "bulk", request: { target: "deliveries", action: "give-up", filter } }],
      destructive: true,
    },
  ];
}

function remediesFor(group: Group, earliest: number): Offer[] {
  const { fate, count, subscriptions, dueAt, jobId, anyNode } = group;
  if (fate === "missed") {
    const from = new Date(count === CAP ? Math.min(dueAt.getTime(), earliest) : dueAt).toISOString();
    const request = {
      target: "deliveries",
      action: "rerun",
      filter: { state: ["missed"], cause: "overdue", from },
    } as const;
    const dismiss: RemedyStep = { do: "dismiss-deliveries", state: "missed", cause: "overdue" };
    const deliveries = counted(count, "missed delivery", count === CAP);
    const latest: Offer = {
      id: "rerun-latest-deliveries",
      label: "Run only the latest",
      preview: `Run the latest missed delivery of ${counted(subscriptions, "subscription")}, and leave the earlier ones unsent.`,
      steps: [{ do: "bulk", request: { ...request, options: { latestOnly: true } } }, dismiss],
    };
    return [
      {
        id: "rerun-deliveries",
        label: "Run the missed deliveries",
        preview: `Run ${deliveries} now, each with its own due time.`,
        steps: [{ do: "bulk", request }],
      },
      ...(count > subscriptions ? [latest] : []),
      {
        id: "dismiss-deliveries",
        label: "Leave them unsent",
        preview: `Send nothing, and stop reporting ${deliveries}. They stay in Deliveries, where you can still run them.`,
        steps: [dismiss],
      },
    ];
  }
  if (!anyNode) {
    const preview = "Run signalbox worker. Each subscription then catches up as its catchUp says.";
    return [{ id: "start-node", label: "Start a node", preview, href: "/workers" }];
  }
  const href = jobId ? consoleUrl("/jobs/:id", { params: { id: jobId } }) : "/workers";
  const preview = jobId ? "The oldest one's job says what it waits for." : "See whether the nodes keep up.";
  return [...retryRemedies(group), { id: "see-why", label: "See what holds them up", preview, href }];
}

const PLACES: Record<Fate, [label: string, href: string]> = {
  unrecorded: ["Subscriptions overdue", "/subscriptions?order=next"],
  late: ["Late deliveries", "/deliveries?state=pending"],
  missed: ["Missed deliveries", "/deliveries?state=missed"],
};

export const missedDeliveries: Detector = {
  kind: "missed-deliveries",
  async detect(look) {
    const groups = await readGroups(look);
    const [first] = groups;
    if (!first) return [];
    const earliest = look.now - look.settings.engine.findings.deliveryWindow;
    const offers = groups.toReversed().flatMap((group) => remediesFor(group, earliest));
    const oldest = Math.min(...groups.map(({ dueAt }) => dueAt.getTime()));
    return [
      {
        cause: "missed-deliveries",
        severity: "critical",
        subject: { type: "subscription", name: first.name },
        summary: groups.map((group) => tell(group, look.now)).join(" "),
        evidence: {
          facts: [
            ...groups.map(({ fate, count }): Fact => ({
              label: PLACES[fate][0],
              value: count,
              href: PLACES[fate][1],
            })),
            { label: "First due", value: new Date(oldest).toISOString(), format: "time" },
          ],
          links: groups.map(({ fate }) => ({ label: PLACES[fate][0], href: PLACES[fate][1] })),
        },
        remedies: offers.filter(({ id }, index) => offers.findIndex((offer) => offer.id === id) === index),
      },
    ];
  },
};
