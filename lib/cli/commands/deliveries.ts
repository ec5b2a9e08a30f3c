import type { Delivery, StartedDelivery } from "../../features/subscriptions/model/deliveries";
import type { Page } from "../../model/api/common";
import { filterOf } from "../filters";
import { withApi, type ApiFlags, type PageFlags } from "../local-api";
import { details, printPage, printReply } from "../print";
import { actInBulk, onlyId, type BulkFlags } from "./bulk";

function stateOf({ state, late }: Delivery): string {
  return late ? `${state}, late` : state;
}

export function list(flags: PageFlags): Promise<void> {
  const query = { ...filterOf(flags, "deliveries"), limit: flags.limit, cursor: flags.cursor };
  return withApi(flags, async (api) => {
    printPage(
      flags,
      await api.call<Page<Delivery>>("GET /deliveries", { query }),
      ["ID", "SUBSCRIPTION", "DUE", "STATE", "JOB", "CAUSE", "ERROR"],
      (each) => [
        each.id,
        each.name,
        each.dueAt,
        stateOf(each),
        each.jobId ?? "-",
        each.cause ?? "-",
        each.error ?? "-",
      ],
    );
  });
}

export function show(id: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    printReply(flags, await api.call<Delivery>("GET /deliveries/:id", { params: { id } }), (delivery) =>
      details([
        ["Delivery", `${id} ${delivery.name}`],
        ["State", stateOf(delivery)],
        ["Cause", delivery.cause],
        ["Error", delivery.error],
        ["Due", delivery.dueAt],
        ["Next try", delivery.nextTryAt],
        ["Retried until", delivery.retryUntil],
        ["Finished", delivery.finishedAt],
        ["Job", delivery.jobId],
        ["Sent to", delivery.sentTo],
        ...delivery.refused.map(({ address, message }) => ["Refused", `${address}: ${message}`] as const),
        ["Report", delivery.report && `${delivery.report.filename}, ${delivery.report.bytes} bytes`],
      ]),
    );
  });
}

export function rerun(
  ids: string[],
  flags: BulkFlags & { render?: boolean; latestOnly?: boolean },
): Promise<void> {
  const { render, latestOnly } = flags;
  const id = onlyId("deliveries", ids, flags);
  if (id === undefined)
    return actInBulk({ target: "deliveries", action: "rerun", options: { render, latestOnly } }, ids, flags);
  return withApi(flags, async (api) => {
    const started = await api.call<StartedDelivery>("POST /deliveries/:id/rerun", {
      params: { id },
      body: { render },
    });
    printReply(flags, started, ({ jobId }) => [`Delivery ${id} runs again as job ${jobId}`]);
  });
}

export function steer(action: "retry" | "give-up", ids: string[], flags: BulkFlags): Promise<void> {
  const id = onlyId("deliveries", ids, flags);
  if (id === undefined) return actInBulk({ target: "deliveries", action }, ids, flags);
  return withApi(flags, async (api) => {
    const delivery = await api.call<Delivery>(`POST /deliveries/:id/${action}`, { params: { id } });
    printReply(flags, delivery, () => [
      action === "retry" ? `Delivery ${id} is due now` : `Gave up delivery ${id}`,
    ]);
  });
}
