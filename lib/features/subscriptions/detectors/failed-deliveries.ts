import { REDIRECT } from "../../../destinations/delivery-error";
import { isTypeKey } from "../../../destinations/model";
import { selectJobs } from "../../../engine/store";
import { consoleUrl } from "../../../model/api/url";
import { groupBy } from "../../../model/group-by";
import { maskError } from "../../../model/masking/mask-error";
import { counted, listed } from "../../../model/text/words";
import {
  blamedCode,
  placeOf,
  previewed,
  type Detector,
  type Failure,
  type Observation,
  type Pass,
} from "../../findings";
import type { BlamedCode, Subject } from "../../findings/model/api";
import { ERRORS_TOLD, tellErrors } from "./delivery-errors";
import { groupFailures, type Group } from "./group-failures";
import { readFailures, readMutedCauses, type Failures } from "./read-failures";
import { bulkStep, leaveUnsent } from "./remedies";

/** The mail reached some of its recipients. */
const PARTLY = "recipients-refused";
const MOST_CAUSES = 20;

/** What all of them have, if they have the same. */
function shared(errors: readonly Failures[], read: (each: Failures) => string | null): string | undefined {
  const [value, ...others] = new Set(errors.map(read));
  return others.length === 0 ? (value ?? undefined) : undefined;
}

/** Where this very delivery's job failed, and whether its subscription has delivered since. */
async function readLatest({ sql }: Pass, id: string): Promise<{ code?: BlamedCode; mended: boolean }> {
  const where = sql`j.finished_at = d.finished_at`;
  const job = selectJobs(sql, { state: "finished", id: sql`d.job_id`, where, limit: 1 });
  const [row] = await sql<({ mended: boolean } & (Failure | { error: null }))[]>`
    select j.id as "jobId", j.error, j.stack, d.finished_at as at,
      -- Another row's arrival says nothing of this one.
      d.row_values is null and coalesce((select state = 'delivered' and finished_at > d.finished_at from signalbox.delivery
                where subscription_id = d.subscription_id and state <> 'pending' order by due_at desc limit 1), false) as mended
    from signalbox.delivery d left join lateral (${job}) j on true
    where d.id = ${id}::int8`;
  return { code: row?.error ? blamedCode(row) : undefined, mended: row?.mended ?? false };
}

/** The errors that a finding quotes. A task's may repeat its subscription's params, which are its payload. */
async function withoutParams({ sql }: Pass, errors: readonly Failures[]): Promise<Failures[]> {
  const told = errors.slice(0, ERRORS_TOLD);
  const ids = told.flatMap(({ task, latestId }) => (task === null ? [] : latestId));
  if (ids.length === 0) return told;
  const rows = await sql<{ id: string; params: unknown }[]>`
    select d.id, json_build_array(s.params, s.for_each -> 'params', d.row_values) as params from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
    where d.id = any (${ids}::int8[])`;
  return told.map((each) => ({
    ...each,
    error: maskError(each.error, rows.find(({ id }) => id === each.latestId)?.params),
  }));
}

/** On any long list some mailbox is full or closed. That matters when it hits one subscription again. */
function matters({ errors }: Group): boolean {
  const subscriptions = new Set(errors.flatMap((each) => each.subscriptionIds));
  return errors[0].cause !== PARTLY || errors.flatMap((each) => each.ids).length > subscriptions.size;
}

async function observe(pass: Pass, { key, errors, whole }: Group, capped: boolean): Promise<Observation> {
  const { now, thresholds } = pass;
  const { failureWindow, deliveryWindow } = thresholds;
  const [{ cause, name, latestId }] = errors;
  const ids = errors.flatMap((each) => each.ids);
  const subscriptionIds = [...new Set(errors.flatMap((each) => each.subscriptionIds))];
  const [count, subscriptions] = [ids.length, subscriptionIds.length];

  const firstDueAt = new Date(Math.min(...errors.map((each) => +each.firstDueAt)));
  const lastFailedAt = new Date(Math.max(...errors.map((each) => +each.lastFailedAt)));
  const task = shared(errors, (each) => each.task);
  const destination = shared(errors, (each) => each.destination);
  const host = isTypeKey(destination) ? undefined : destination;
  const latest = errors.length === 1 ? await readLatest(pass, latestId) : undefined;
  const code = cause.startsWith("render-") || cause === "list-failed" ? latest?.code : undefined;

  const deliveries = counted(count, "delivery", capped);
  const whose = subscriptions === 1 ? name : counted(subscriptions, "subscription", capped);
  const where = task ? ` in task ${task}${code ? `, at ${placeOf(code)}` : ""}` : host ? ` at ${host}` : "";
  const later = subscriptions === 1 ? "A later delivery" : `A later delivery of ${name}`;
  const outlook = latest?.mended ? ` ${later} has arrived, so a rerun should work.` : "";
  const caution =
    cause === REDIRECT
      ? "The receiver may have kept them, so look there first."
      : "Mend the cause first, or they fail again.";
  const from = (capped ? new Date(Math.min(+firstDueAt, now - deliveryWindow)) : firstDueAt).toISOString();
  const scope = whole ? {} : { ids };
  // Unlike a list of ids, this reaches those beyond the count's cap.
  const rerunScope = destination ? { destination } : scope;
  const narrowed = subscriptions === 1 ? { subscription: subscriptionIds[0] } : { destination };
  const query = { state: "failed", cause, from, ...(!whole && narrowed) };
  const href = consoleUrl("/deliveries", { query });
  const atFault: Subject = task ? { type: "task", name: task } : { type: "destination", name: host ?? cause };
  const names = [...new Set(errors.map((each) => each.name))];
  const failingNow = errors.filter((each) => now - +each.lastFailedAt < failureWindow);
  const tasksFailingNow = new Set(failingNow.flatMap((each) => each.task ?? []));
  return {
    cause: key,
    severity: cause === PARTLY || cause === "killed" ? "warning" : "critical",
    subject: subscriptions === 1 ? { type: "subscription", name } : atFault,
    summary: `${deliveries} of ${whose} ${count === 1 ? "has" : "have"} failed${where}. ${tellErrors(await withoutParams(pass, errors), errors.length)}${outlook}`,
    harm: { extent: [count] },
    reach: {
      since: Date.parse(from),
      deliveryIds: ids,
      deliveries: capped || destination ? [{ cause, destination, task }] : [],
    },
    evidence: {
      facts: [
        { label: "Cause", value: cause, format: "code" },
        { label: "Failed", value: count, href },
        { label: "Subscriptions", value: names.length === subscriptions ? listed(names) : subscriptions },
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
        ...previewed(`Rerun ${deliveries}`, `Each keeps its own due time. ${caution}`),
        steps: [bulkStep("rerun", { state: ["failed"], cause, from, ...rerunScope })],
      },
      leaveUnsent(deliveries, { state: "failed", cause, ...scope }),
    ],
    explains: [...tasksFailingNow].map((name) => ({ type: "task", name })),
  };
}

export const failedDeliveries: Detector = {
  kind: "failed-deliveries",
  order: 80,
  async detect(pass) {
    const { all, capped } = await readFailures(pass);
    if (all.length === 0) return [];
    const muted = await readMutedCauses(pass);
    const isKnown = (key: string): boolean => pass.openAs(key) !== undefined || muted.has(key);
    const observations: Observation[] = [];
    for (const errors of groupBy(all, ({ cause }) => cause).slice(0, MOST_CAUSES))
      for (const group of groupFailures(errors, isKnown).filter(matters))
        observations.push(await observe(pass, group, capped));
    return observations;
  },
};
