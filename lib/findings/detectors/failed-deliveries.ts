import { REDIRECT } from "../../destinations/delivery-error";
import { consoleUrl } from "../../model/api/url";
import { placeOf, readCommonestError } from "../commonest-error";
import type { Detector, Look, Observation } from "../detector";
import { counted, listed } from "../words";

interface Group {
  cause: string;
  count: number;
  subscriptions: number;
  /** Of a few of the subscriptions. */
  names: string[];
  targets: (string | null)[];
  firstDueAt: Date;
  lastFailedAt: Date;
  /** These three are of the latest. */
  task: string;
  error: string | null;
  /** Its subscription has delivered since. */
  mended: boolean;
  capped: boolean;
}

const CAP = 5000;
/** The mail reached some of its recipients. */
const PARTLY = "recipients-refused";

/** One that an operator cancelled was not wanted, and one whose subscription has gone cannot be rerun. */
function readGroups({ sql, settings }: Look): Promise<Group[]> {
  return sql<Group[]>`
    with failed as (
      select d.id, d.cause, d.subscription_id, d.due_at, d.finished_at, s.name collate "C", s.target collate "C"
      from (select id, cause, subscription_id, due_at, finished_at from signalbox.delivery
            where state = 'failed' and not dismissed and cause <> 'cancelled'
              and finished_at > now() - ${settings.engine.findings.deliveryWindow}::float8 * interval '1 ms'
            order by finished_at desc limit ${CAP}::int) d,
        lateral (select name, target from signalbox.subscription where id = d.subscription_id offset 0) s)
    select g.*, s.task, left(d.error, 300) as error, (select count(*) from failed) = ${CAP}::int as capped,
      coalesce((select state = 'delivered' and finished_at > d.finished_at from signalbox.delivery
                where subscription_id = s.id and state <> 'pending' order by due_at desc limit 1), false) as mended
    from (
      select cause, count(*)::int, count(distinct subscription_id)::int as subscriptions,
        array[min(name), max(name)] as names, array[min(target), max(target)] as targets,
        min(due_at) as "firstDueAt", max(finished_at) as "lastFailedAt", max(id) as latest
      from failed group by cause order by count(*) desc limit 20) g
    join signalbox.delivery d on d.id = g.latest join signalbox.subscription s on s.id = d.subscription_id`;
}

/** The host that they all go to, if there is one. The rest of a URL may be a secret. */
function hostOf({ targets }: Group): string | undefined {
  const [first, last] = targets.map((target) => /^https?:\/\/([^/?#]+)/i.exec(target ?? "")?.[1]);
  return first === last ? first : undefined;
}

async function observe({ sql, now, settings }: Look, group: Group): Promise<Observation> {
  const { cause, count, subscriptions, names, task, firstDueAt, lastFailedAt, capped } = group;
  const { failureWindow, deliveryWindow } = settings.engine.findings;
  const inTask = cause.startsWith("render-");
  const code = inTask
    ? (await readCommonestError(sql, { task }, new Date(now - deliveryWindow)))?.code
    : undefined;
  const [name = ""] = names;
  const host = inTask ? undefined : hostOf(group);
  const deliveries = counted(count, "delivery", capped);
  const whose = subscriptions === 1 ? name : counted(subscriptions, "subscription", capped);
  const where = inTask ? ` in task ${task}${code ? `, at ${placeOf(code)}` : ""}` : host ? ` at ${host}` : "";
  const error = (group.error ?? cause).replace(/\s+/g, " ").replace(/\.$/, "");
  const outlook = group.mended ? " A later delivery has arrived, so a rerun should work." : "";
  const caution =
    cause === REDIRECT
      ? "The receiver may have kept them, so look there first."
      : "Mend the cause first, or they fail again.";
  const from = (
    capped ? new Date(Math.min(firstDueAt.getTime(), now - deliveryWindow)) : firstDueAt
  ).toISOString();
  const href = consoleUrl("/deliveries", { query: { state: "failed", cause, from } });
  return {
    cause: `failed-deliveries:${cause}`,
    severity: cause === PARTLY || cause === "killed" ? "warning" : "critical",
    subject:
      subscriptions === 1
        ? { type: "subscription", name }
        : inTask
          ? { type: "task", name: task }
          : { type: "destination", name: host ?? cause },
    summary: `${deliveries} of ${whose} ${count === 1 ? "has" : "have"} failed${where}. ${error}.${outlook}`,
    evidence: {
      facts: [
        { label: "Cause", value: cause, format: "code" },
        { label: "Failed", value: count, href },
        { label: "Subscriptions", value: subscriptions > 2 ? subscriptions : listed([...new Set(names)]) },
        { label: "First due", value: firstDueAt.toISOString(), format: "time" },
        { label: "Last failure", value: lastFailedAt.toISOString(), format: "time" },
      ],
      links: [{ label: "Failed deliveries", href }],
      code,
    },
    remedies: [
      {
        id: "rerun-deliveries",
        label: "Rerun the deliveries",
        preview: `Rerun ${deliveries}, each with its own due time. ${caution}`,
        steps: [
          {
            do: "bulk",
            request: { target: "deliveries", action: "rerun", filter: { state: ["failed"], cause, from } },
          },
        ],
      },
      {
        id: "dismiss-deliveries",
        label: "Leave them unsent",
        preview: `Send nothing, and stop reporting ${deliveries}. They stay in Deliveries, where you can still rerun them.`,
        steps: [{ do: "dismiss-deliveries", state: "failed", cause }],
      },
    ],
    explains: inTask && now - lastFailedAt.getTime() < failureWindow ? [{ type: "task", name: task }] : [],
  };
}

export const failedDeliveries: Detector = {
  kind: "failed-deliveries",
  async detect(look) {
    const observations: Observation[] = [];
    for (const group of await readGroups(look)) {
      // On any long list some mailbox is full or closed. That matters when it hits one subscription again.
      if (group.cause !== PARTLY || group.count > group.subscriptions)
        observations.push(await observe(look, group));
    }
    return observations;
  },
};
