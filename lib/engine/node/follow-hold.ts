import type { Sql } from "../../../db/connection";
import { holdOf, readIdentity } from "../../config/identity";
import type { LoadedConfig } from "../../config/load";
import { watchHold, type HoldState, type HoldWatch } from "../../config/watch-hold";
import { environmentOf } from "../../model/config/environment";
import type { NodeContext } from "./node-context";
import type { RunningChore } from "./node-part";
import { publish } from "./publish";

export interface NodeHold extends HoldWatch {
  /** Resolves once the node knows whether it is held. */
  known: Promise<void>;
  /** Runs a chore only while the node is not held. */
  unlessHeld(start: () => RunningChore): RunningChore;
}

/** Call it before the node publishes its config. */
export async function isForeign(sql: Sql, { data }: LoadedConfig): Promise<boolean> {
  return (
    holdOf(await readIdentity(sql), environmentOf(process.env, data.environment))?.cause === "environment"
  );
}

/** Applies a hold to a node, and lifts it. `unpublished`: the node began in another environment's database. */
export function followHold(context: NodeContext, unpublished: boolean): NodeHold {
  const { sql, log, loaded, features, controls, supervisor } = context;
  const environment = (controls.environment = environmentOf(process.env, loaded.data.environment));
  const gated = new Map<() => RunningChore, RunningChore | undefined>();
  const stopping = new AbortController();
  let onKnown = (): void => {};
  const known = new Promise<void>((resolve) => (onKnown = resolve));

  async function onRead({ hold, identity }: HoldState): Promise<void> {
    const foreign = hold?.cause === "environment";
    if (unpublished && !foreign) await publish(sql, loaded, features, stopping.signal);
    unpublished = foreign;

    const before = controls.hold;
    controls.hold = !hold ? "none" : foreign && identity.served ? "all" : "all-but-foreground";
    onKnown();
    if (controls.hold === before) return;
    for (const worker of supervisor.workers) void worker.takeBack();
    supervisor.wake();
    for (const [start, running] of gated) {
      gated.set(start, hold ? undefined : (running ?? start()));
      if (hold) void running?.stop();
    }
  }

  const watch = watchHold({ sql, log, environment, onRead });
  return {
    ...watch,
    known,
    unlessHeld(start): RunningChore {
      gated.set(start, controls.hold === "none" ? start() : undefined);
      return {
        wake: (detail) => gated.get(start)?.wake?.(detail),
        async stop(): Promise<void> {
          const running = gated.get(start);
          gated.delete(start);
          await running?.stop();
        },
      };
    },
    stop(): Promise<void> {
      stopping.abort();
      return watch.stop();
    },
  };
}
