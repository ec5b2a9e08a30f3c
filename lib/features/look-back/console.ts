import type { ConsoleService } from "../../server/call-context";
import { startRollupChores } from "./rollups/rollup-chores";

export const consoleService: ConsoleService = { start: ({ sql, log }) => startRollupChores(sql, log) };
