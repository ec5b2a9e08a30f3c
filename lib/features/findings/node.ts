import type { NodePart } from "../../engine/node/node-part";
import { startWatcher } from "./watcher/watcher";

export const node: NodePart = { chores: [{ start: startWatcher }] };
