import type { Queryable } from "../../../../db/connection";
import { readEntries } from "../../../config/catalogue";
import type { Settings } from "../../../config/settings";
import { isBuiltInTask } from "../../../model/jobs/built-in";
import { FOREGROUND } from "../../../model/sync";
import { didYouMean } from "../../../model/text/suggest";
import type { Refused, Wait } from "../model/journal";

/** A child that no node can run would keep its parent waiting for ever. Another application's config may declare it. */
export async function refuseUnknownChild(
  sql: Queryable,
  { tasks, queues }: Settings,
  waits: readonly Wait[],
): Promise<Refused | undefined> {
  let entries: { kind: string; name: string }[] | undefined;
  for (const { name: step, child } of waits) {
    for (const [kind, known] of [
      ["task", tasks],
      ["queue", queues],
    ] as const) {
      const name = child?.[kind];
      if (name === undefined) continue;
      const isReserved = kind === "task" ? isBuiltInTask(name) : name === FOREGROUND;
      if (!isReserved && known.has(name)) continue;
      entries ??= await readEntries(sql);
      if (!isReserved && entries.some((entry) => entry.kind === kind && entry.name === name)) continue;
      const others = [...known.keys()].filter((each) => each !== name);
      return { step, refused: `no ${kind} is named "${name}".${didYouMean(name, others)}` };
    }
  }
  return undefined;
}
