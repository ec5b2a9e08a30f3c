import type { Sql } from "../../../../db/connection";
import { readCatalogue } from "../../../config/catalogue";
import { ENGINE } from "../../../config/settings";
import { getEngineState, type Asker } from "../../hold";
import type { EngineView } from "../model/controls";
import { changeControls, type ControlCall } from "./change-controls";
import { readLimits } from "./read-limits";

export async function getEngine(sql: Sql, asker: Asker): Promise<EngineView> {
  const { engine } = await readLimits(sql, await readCatalogue(sql));
  return { ...engine, ...(await getEngineState(sql, asker)) };
}

export async function patchEngine(call: ControlCall & { sql: Sql; context: Asker }): Promise<EngineView> {
  await changeControls(call, "engine", ENGINE);
  return getEngine(call.sql, call.context);
}
