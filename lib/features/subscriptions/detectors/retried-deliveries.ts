import { limitKey } from "../../../destinations/limit-key";
import { isTypeKey } from "../../../destinations/model";
import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { counted, listed } from "../../../model/text/words";
import { previewed, type Observation, type Offer, type Pass } from "../../findings";
import { ERRORS_TOLD, tellErrors, type SharedError } from "./delivery-errors";
import { bulkStep } from "./remedies";

// A dead host's finding may stay open, or muted, for days. So each destination has its own, which hides no other's.

/** The late deliveries to one destination whose sends are being retried. */
interface Group {
  destination: string;
  /** All that a remedy reaches, which includes reruns that are still within their new deadline. */
  late: number;
  overdue: number;
  subscriptions: number;
  name: string;
  firstDueAt: Date;
  lastDueAt: Date;
  /** The commonest few, and how many there are. */
  errors: SharedError[];
  errorCount: number;
  capped: boolean;
}

const CAP = 50_000;
/** More than these share one finding, so that an outage of our own network is no storm of alerts. */
const MOST_APART = 5;

const causeOf = ({ destination }: Group): string => `missed-deliveries:to:${destination}`;

function readGroups({ sql }: Pass): Promise<Group[]> {
  return sql<Group[]>`
    with retried as (
      select id, subscription_id, due_at,
        case when row_to is not null then (
          select ${limitKey(sql, sql`d.row_to`)} from signalbox.subscription where id = d.subscription_id) end as row_key,
        -- What an operator has started gets its whole time again.
        reruns = 0 or rerun_at + (late_at - case origin when 'backfill' then created_at else due_at end) < now() as overdue
      from signalbox.delivery d where state = 'pending' and late_at < now() and cause is not null and not dismissed
      order by late_at desc limit ${CAP}::int),
    own as (
      select r.*, s.*, d.*
      from (select subscription_id, row_key, count(*) as late, count(*) filter (where overdue) as overdue,
              min(due_at) filter (where overdue) as first, max(due_at) as last, max(id) as latest
            from retried group by 1, 2) r,
        lateral (select name collate "C", coalesce(r.row_key, ${limitKey(sql)}) as destination
                 from signalbox.subscription where id = r.subscription_id offset 0) s,
        lateral (select cause, left(error, 200) collate "C" as error from signalbox.delivery where id = r.latest offset 0) d),
    errors as (
      select destination, count(*)::int as "errorCount",
        to_json((array_agg(shared order by subscriptions desc, shared.name))[:${ERRORS_TOLD}::int]) as errors
      from (
        select destination, count(*) as subscriptions, min(error) is not distinct from max(error) as alike,
          (array_agg(name order by latest desc))[1] as name, coalesce((array_agg(error order by latest desc))[1], '') as error
        from own where overdue > 0 group by destination, cause, signalbox.error_pattern(error)) shared
      group by 1)
    select *, (select count(*) from retried) = ${CAP}::int as capped
    from (
      select destination, sum(late)::int as late, sum(overdue)::int as overdue,
        (count(*) filter (where overdue > 0))::int as subscriptions, min(name) filter (where overdue > 0) as name,
        min(first) as "firstDueAt", max(last) as "lastDueAt"
      from own group by 1) g
    join errors using (destination) order by "firstDueAt", destination`;
}

function remediesFor({ destination, late, lastDueAt, capped }: Group): Offer[] {
  // Those that turn late after the preview are left alone.
  const filter = { destination, retrying: true, late: true, to: new Date(+lastDueAt + 1).toISOString() };
  const deliveries = counted(late, "late delivery", capped);
  return [
    {
      id: "retry-deliveries",
      label: "Retry now",
      ...previewed(`Send ${deliveries} now`, "If that fails, the retries go on."),
      steps: [bulkStep("retry", filter)],
    },
    {
      id: "give-up-deliveries",
      label: "Give up",
      ...previewed(
        `Stop retrying ${deliveries}`,
        "They stay in Deliveries as failed, where you can still rerun them.",
      ),
      steps: [bulkStep("give-up", filter)],
      destructive: true,
    },
  ];
}

function observe(group: Group, now: number): Observation {
  const { destination, overdue, subscriptions, name, firstDueAt, errors, errorCount, capped } = group;
  const whose = subscriptions === 1 ? name : counted(subscriptions, "subscription", capped);
  const [are, first] = overdue === 1 ? ["is", "It"] : ["are", "The first"];
  const way = isTypeKey(destination) ? "by" : "at";
  const href = consoleUrl("/deliveries", { query: { state: "pending", destination } });
  return {
    cause: causeOf(group),
    severity: "critical",
    subject:
      subscriptions === 1 ? { type: "subscription", name } : { type: "destination", name: destination },
    summary:
      `${counted(overdue, "delivery", capped)} of ${whose} ${are} undelivered past the deadline, and ${are} being ` +
      `retried ${way} ${destination}. ${first} was due ${formatDuration(now - +firstDueAt)} ago. ${tellErrors(errors, errorCount)}`,
    harm: { extent: [overdue, now - +firstDueAt] },
    reach: { since: +firstDueAt, deliveries: [{ destination }] },
    evidence: {
      facts: [
        { label: "Destination", value: destination, format: "code" },
        { label: "Late deliveries", value: overdue, href },
        { label: "First due", value: firstDueAt.toISOString(), format: "time" },
      ],
      links: [{ label: "Late deliveries", href }],
    },
    remedies: remediesFor(group),
  };
}

function observeTogether(groups: Group[]): Observation {
  const count = groups.reduce((sum, { overdue }) => sum + overdue, 0);
  const destinations = listed(groups.map(({ destination }) => destination));
  const href = consoleUrl("/deliveries", { query: { state: "pending" } });
  const preview = "When so many fail at once, look at the nodes' own network, proxy and DNS.";
  return {
    cause: "missed-deliveries:others",
    severity: "critical",
    subject: { type: "destination", name: destinations },
    summary: `Deliveries to ${destinations} are past the deadline too, and are being retried.`,
    harm: { extent: [count] },
    reach: { deliveries: groups.map(({ destination }) => ({ destination })) },
    evidence: {
      facts: [{ label: "Late deliveries", value: count, href }],
      links: [{ label: "Late deliveries", href }],
    },
    remedies: [{ id: "see-why", label: "See them by cause", preview, href }],
  };
}

/** Deliveries that are past their deadline while their retries go on. */
export async function retriedDeliveries(pass: Pass): Promise<Observation[]> {
  const isNew = (group: Group): number => Number(!pass.openAs(causeOf(group)));
  const groups = (await readGroups(pass)).sort((a, b) => isNew(a) - isNew(b));
  const others = groups.splice(MOST_APART);
  const apart = groups.map((group) => observe(group, pass.now));
  return others.length > 0 ? [...apart, observeTogether(others)] : apart;
}
