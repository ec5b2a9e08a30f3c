import type { NodePart } from "../../engine/node/node-part";
import { startWatcher } from "./watcher";

export const node: NodePart = { chores: [{ start: ({ sql, log }) => startWatcher(sql, log) }] };
