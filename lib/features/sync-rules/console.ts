import type { ConsoleService } from "../../server/call-context";
import { Writer } from "./caller/writer";

export const consoleService: ConsoleService<Writer> = {
  needsDatabaseToStop: true,
  start: ({ sql, databaseUrl }) => new Writer(sql, databaseUrl),
};
