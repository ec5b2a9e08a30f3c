import { setTimeout as sleep } from "node:timers/promises";
import { SignalboxError } from "../../model/errors";
import { sentences, willDo } from "../../model/text/effects";
import type { Bulk, BulkRequest } from "../../server/bulk/model/api";
import {
  BULK_DOING,
  bulkEffects,
  bulkNoun,
  bulkReceipt,
  bulkVerb,
  skipsPreview,
} from "../../server/bulk/model/effects";
import { filterOf, type Filters } from "./command";
import { confirm } from "./confirm";
import { numberOf } from "./flags";
import type { BaseContext } from "./local-api";
import { say } from "./output";

export type BulkFlags = { all?: boolean; dryRun?: boolean; yes?: boolean; perSecond?: string };

const POLL_MS = 100;
/** A kill is stored whether or not its node answers, and a dead node never will. */
const ANSWERS_MS = 10_000;

export function describeBulk(bulk: Bulk): string {
  return sentences(
    bulkReceipt({ ...bulk, plainNouns: true }),
    bulk.state === "running" && "Some of their nodes have not answered yet. The requests are stored",
  );
}

/** Shows its progress until it has ended. */
export async function awaitBulk(context: BaseContext, id: string): Promise<Bulk> {
  context.runBulkActions();
  for (let workedAt = performance.now(); ; await sleep(POLL_MS, undefined, { signal: context.signal })) {
    const bulk = await context.server.call("GET /bulk/:id", { params: { id } });
    const handled = bulk.done + bulk.skipped;
    if (handled < bulk.total) workedAt = performance.now();
    if (bulk.state !== "running" || performance.now() - workedAt > ANSWERS_MS) {
      context.progress.clear();
      return bulk;
    }
    context.progress.show(`${BULK_DOING[bulk.action]} ${bulk.target}`, handled, bulk.total);
  }
}

/** Left running with no console, it would lie still, and then surprise whoever starts one. */
export function stopOnInterrupt(context: BaseContext, id: string): void {
  context.onInterrupt(async () =>
    say(describeBulk(await context.server.call("POST /bulk/:id/stop", { params: { id } }))),
  );
}

export function refuseUnfinished(bulk: Bulk): void {
  if (bulk.state !== "stopped") return;
  throw new SignalboxError(
    "conflict",
    `Bulk action ${bulk.id} did not finish: ${bulk.error ?? "it was stopped"}`,
  );
}

export async function followBulk(context: BaseContext, id: string): Promise<void> {
  const bulk = await awaitBulk(context, id);
  context.printReply(bulk, () => [describeBulk(bulk)]);
  refuseUnfinished(bulk);
}

interface Selection extends Pick<BulkRequest, "target" | "action" | "options"> {
  ids: string[];
  filters: Filters;
}

/** One id and nothing else is no bulk action, and goes to `one`: its own route says more when it does not fit. */
export function actOnSelection<Context extends BaseContext>(
  { ids, filters, ...request }: Selection,
  flags: BulkFlags,
  one: (context: Context, id: string) => Promise<void>,
): (context: Context) => Promise<void> {
  const given = filterOf(flags, filters);
  const [id, unfiltered, verb] = [ids[0], Object.keys(given).length === 0, bulkVerb(request)];
  if (id !== undefined && ids.length === 1 && unfiltered && !flags.dryRun)
    return (context) => one(context, id);
  if (id === undefined && unfiltered && !flags.all)
    throw new SignalboxError(
      "invalid",
      `Say which ${request.target} to ${verb}: give ids, a filter or --all. See --help.`,
    );
  const perSecond = flags.perSecond === undefined ? undefined : numberOf(flags.perSecond);
  const body = { ...request, filter: { ...given, ...(ids.length > 0 && { ids }) }, perSecond };

  return async (context) => {
    const preview = await context.server.call("POST /bulk", { body: { ...body, dryRun: true } });
    if (preview.id !== null) throw new Error("A dry run has started a bulk action.");
    const kind = { ...request, plainNouns: true };
    const effects = willDo(bulkEffects(kind, preview.fitting, preview.workItems));
    const sentence = sentences(
      effects ? `This would ${effects.toLowerCase()}` : `There is no ${bulkNoun(kind)} to ${verb}`,
      skipsPreview(preview),
    );
    if (flags.dryRun || preview.fitting === 0) return context.printReply(preview, () => [sentence]);
    if (ids.length === 0) await confirm(sentence, flags);

    const started = await context.server.call("POST /bulk", { body: { ...body, plan: preview.plan } });
    if (started.id === null) return;
    stopOnInterrupt(context, started.id);
    await followBulk(context, started.id);
  };
}
