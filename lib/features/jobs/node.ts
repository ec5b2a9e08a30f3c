import type { NodePart } from "../../engine/node/node-part";
import { startIndexing } from "./search/index-chore";

export const node: NodePart = { chores: [{ start: startIndexing, unlessHeld: true }] };
