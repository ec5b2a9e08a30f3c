import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "../../model/api/common";
import { sentences, willDo } from "../../model/effects";
import { SignalboxError } from "../../model/errors";
import type { Bulk, BulkPreview, BulkRequest } from "../../server/bulk/model/api";
import {
  BULK_DOING,
  bulkEffects,
  bulkNoun,
  bulkReceipt,
  skipsPreview,
} from "../../server/bulk/model/effects";
import { confirm } from "../confirm";
import { filterOf, type Filtered } from "../filters";
import { numberOf } from "../flags";
import { withApi, type ApiFlags, type LocalApi, type PageFlags } from "../local-api";
import { printPage, printReply } from "../print";
import { say } from "../report";

export type BulkFlags = ApiFlags & { all?: boolean; dryRun?: boolean; yes?: boolean; perSecond?: string };

const POLL_MS = 100;
/** A kill is stored whether or not its node answers, and a dead node never will. */
const ANSWERS_MS = 10_000;

function describe(bulk: Bulk): string {
  return sentences(
    bulkReceipt({ ...bulk, plainNouns: true }),
    bulk.state === "running" && "Some of their nodes have not answered yet. The requests are stored",
  );
}

/** Shows its progress until it has ended. */
export async function awaitBulk(api: LocalApi, id: string): Promise<Bulk> {
  api.runBulkActions();
  for (let workedAt = performance.now(); ; await sleep(POLL_MS, undefined, { signal: api.signal })) {
    const bulk = await api.call<Bulk>("GET /bulk/:id", { params: { id } });
    const handled = bulk.done + bulk.skipped;
    if (handled < bulk.total) workedAt = performance.now();
    if (bulk.state !== "running" || performance.now() - workedAt > ANSWERS_MS) {
      api.progress.clear();
      return bulk;
    }
    api.progress.show(`${BULK_DOING[bulk.action]} ${bulk.target}`, handled, bulk.total);
  }
}

/** Left running with no console, it would lie still, and then surprise whoever starts one. */
export function stopOnInterrupt(api: LocalApi, id: string): void {
  api.onInterrupt(async () => say(describe(await api.call<Bulk>("POST /bulk/:id/stop", { params: { id } }))));
}

export function refuseUnfinished(bulk: Bulk): void {
  if (bulk.state !== "stopped") return;
  throw new SignalboxError(
    "conflict",
    `Bulk action ${bulk.id} did not finish: ${bulk.error ?? "it was stopped"}`,
  );
}

function report(bulk: Bulk, flags: ApiFlags): void {
  printReply(flags, bulk, () => [describe(bulk)]);
  refuseUnfinished(bulk);
}

/** One id and nothing else is no bulk action: its own route says more when it does not fit. */
export function onlyId(target: Filtered, ids: string[], flags: BulkFlags): string | undefined {
  const plain = !flags.dryRun && Object.keys(filterOf(flags, target)).length === 0;
  return plain && ids.length === 1 ? ids[0] : undefined;
}

export function actInBulk(
  request: Pick<BulkRequest, "target" | "action" | "options">,
  ids: string[],
  flags: BulkFlags,
): Promise<void> {
  const { target, action } = request;
  const verb = action.replace("-", " ");
  const filter = { ...filterOf(flags, target), ...(ids.length > 0 && { ids }) };
  if (Object.keys(filter).length === 0 && !flags.all)
    throw new SignalboxError(
      "invalid",
      `Say which ${target} to ${verb}: give ids, a filter or --all. See --help.`,
    );
  const body = {
    ...request,
    filter,
    perSecond: flags.perSecond === undefined ? undefined : numberOf(flags.perSecond),
  };

  return withApi(flags, async (api) => {
    const preview = await api.call<BulkPreview>("POST /bulk", { body: { ...body, dryRun: true } });
    const kind = { ...request, plainNouns: true };
    const effects = willDo(bulkEffects(kind, preview.fitting, preview.workItems));
    const sentence = sentences(
      effects ? `This would ${effects.toLowerCase()}` : `There is no ${bulkNoun(kind)} to ${verb}`,
      skipsPreview(preview),
    );
    if (flags.dryRun || preview.fitting === 0) return printReply(flags, preview, () => [sentence]);
    if (ids.length === 0) await confirm(sentence, flags);

    const { id } = await api.call<Bulk>("POST /bulk", { body: { ...body, plan: preview.plan } });
    stopOnInterrupt(api, id);
    report(await awaitBulk(api, id), flags);
  });
}

export function list(flags: PageFlags): Promise<void> {
  return withApi(flags, async (api) => {
    printPage(
      flags,
      await api.call<Page<Bulk>>("GET /bulk", { query: { limit: flags.limit, cursor: flags.cursor } }),
      ["ID", "ACTION", "STATE", "TOTAL", "DONE", "SKIPPED", "BY", "STARTED", "FILTER"],
      ({ id, action, target, state, total, done, skipped, actor, startedAt, filter }) => [
        id,
        `${action} ${target}`,
        state,
        total,
        done,
        skipped,
        actor,
        startedAt,
        JSON.stringify(filter).slice(0, 200),
      ],
    );
  });
}

export function follow(id: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => report(await awaitBulk(api, id), flags));
}

export function stop(id: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    printReply(flags, await api.call<Bulk>("POST /bulk/:id/stop", { params: { id } }), (bulk) => [
      describe(bulk),
    ]);
  });
}
