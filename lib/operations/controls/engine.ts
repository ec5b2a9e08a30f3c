import type { Queryable } from "../../../db/connection";
import { readCatalogue } from "../../config/catalogue";
import { ENGINE } from "../../config/settings";
import type { EngineView } from "../../model/api/controls";
import { changeControls, type ControlCall } from "./change-controls";
import { readLimits } from "./read-limits";

export async function getEngine(sql: Queryable): Promise<EngineView> {
  return (await readLimits(sql, await readCatalogue(sql))).engine;
}

export async function patchEngine(call: ControlCall): Promise<EngineView> {
  await changeControls(call, "engine", ENGINE);
  return getEngine(call.sql);
}
