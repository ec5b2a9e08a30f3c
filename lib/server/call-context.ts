import type { Sql } from "../../db/connection";
import type { WriteWatch } from "../../db/watch-writes";
import type { HoldWatch } from "../config/watch-hold";
import type { Feature } from "../runtime/feature";
import type { Log } from "../runtime/logger";
import type { Service } from "../runtime/service";

/** The process that a route is called in: a console, or a command. */
export interface CallContext {
  sql: Sql;
  log: Log;
  features: readonly Feature[];
  /** Holds the secrets that alert channels name. */
  env: NodeJS.Dict<string>;
  /** This process's own name for its environment, which may not be the database's. */
  environment: string | undefined;
  /** A command watches nothing. */
  writes?: WriteWatch;
  wakeBulkRunner(): void;
  /** What the console has started for a feature. It throws in a command, which starts none. */
  service<Running extends Service>(declared: ConsoleService<Running>): Running;
  /** Set by a command, which has someone to show the progress of a long call to. */
  onProgress?: (doing: string, done: number, total: number) => void;
}

export interface ServiceOptions extends Pick<CallContext, "sql" | "log" | "features" | "env"> {
  databaseUrl: string;
  hold: HoldWatch;
  writes: WriteWatch;
}

/** What runs for as long as a console does. */
export interface ConsoleService<Running extends Service = Service> {
  start(options: ServiceOptions): Running | Promise<Running>;
  /** Keeps the pool open until it has stopped. Others are stopped as the pool closes. */
  needsDatabaseToStop?: true;
}

declare module "../runtime/feature" {
  interface FeatureParts {
    consoleService: ConsoleService;
  }
}
