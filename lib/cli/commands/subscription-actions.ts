import { destinationTarget } from "../../destinations/model";
import type { StartedDelivery } from "../../features/subscriptions/model/deliveries";
import { tellSteered } from "../../features/subscriptions/model/receipts";
import type { ChangedSubscription, Subscription } from "../../features/subscriptions/model/subscriptions";
import type { Page } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { nameSchema, validate } from "../../model/validate";
import { confirm } from "../confirm";
import { withApi, type ApiFlags, type LocalApi } from "../local-api";
import { details, print, printReply } from "../print";

/** A name wins over an id that it looks like. */
async function find(api: LocalApi, name: string): Promise<Subscription> {
  const query = { name: validate(nameSchema, name, "name") };
  const { items } = await api.call<Page<Subscription>>("GET /subscriptions", { query });
  const id = items[0]?.id ?? /^\d+$/.exec(name)?.[0];
  if (id === undefined) throw new SignalboxError("not_found", `There is no subscription named "${name}".`);
  return api.call("GET /subscriptions/:id", { params: { id } });
}

export function show(name: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    printReply(flags, await find(api, name), (found) =>
      details([
        ["Subscription", `${found.id} ${found.name}`],
        ["Schedule", `${found.description} (${found.cron}, ${found.timezone})`],
        ["Next run", found.nextRunAt],
        ["Paused", found.pause && `by ${found.pause.by} at ${found.pause.at}`],
        [
          "Problem",
          found.dropped ? "No live node has it in its config. Put it back, or delete it." : found.problem,
        ],
        ["Task", found.task],
        ["Params", JSON.stringify(found.params)],
        ["To", found.destination && destinationTarget(found.destination)],
        ...found.recent.map(({ id, dueAt, state }) => [`Delivery ${id}`, `${state}, due ${dueAt}`] as const),
      ]),
    );
  });
}

export function setPaused(verb: "pause" | "resume", name: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    const params = { id: (await find(api, name)).id };
    printReply(
      flags,
      await api.call<ChangedSubscription>(`POST /subscriptions/:id/${verb}`, { params }),
      (changed) =>
        [
          `${changed.paused ? "Paused" : "Resumed"} subscription ${changed.name}`,
          tellSteered(changed),
        ].filter(Boolean),
    );
  });
}

export function runNow(name: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    const params = { id: (await find(api, name)).id };
    const started = await api.call<StartedDelivery>("POST /subscriptions/:id/run-now", { params });
    printReply(flags, started, ({ id, jobId }) => [`Started delivery ${id} as job ${jobId}`]);
  });
}

export function remove(name: string, flags: ApiFlags & { yes?: boolean }): Promise<void> {
  return withApi(flags, async (api) => {
    const found = await find(api, name);
    await confirm(`This would delete subscription ${found.name}.`, flags);
    await api.call("DELETE /subscriptions/:id", { params: { id: found.id } });
    print([`Deleted subscription ${found.name}`]);
  });
}
