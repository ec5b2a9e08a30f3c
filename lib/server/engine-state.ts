import { checkWrites } from "../../db/check-writes";
import type { Sql } from "../../db/connection";
import { engineHold, readIdentity } from "../config/identity";
import type { EngineState } from "../model/api/engine-state";
import { UNWRITABLE } from "../model/unwritable";
import type { CallContext } from "./call-context";

export type Asker = Pick<CallContext, "environment" | "writes">;

async function readUnwritable(sql: Sql, { writes }: Asker): Promise<EngineState["unwritable"]> {
  const watched = writes?.outage();
  const outage = watched === undefined ? { ...(await checkWrites(sql)), since: new Date() } : watched;
  if (!outage?.cause) return null;
  return { cause: outage.cause, reason: UNWRITABLE[outage.cause], since: outage.since.toISOString() };
}

export async function getEngineState(sql: Sql, asker: Asker): Promise<EngineState> {
  const identity = await readIdentity(sql);
  return {
    environment: asker.environment ?? identity.environment,
    held: engineHold(identity, asker.environment),
    unwritable: await readUnwritable(sql, asker),
  };
}
