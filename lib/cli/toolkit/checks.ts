import type { Sql } from "../../../db/connection";
import type { ConfigData } from "../../model/config/config";

/** One line of `signalbox check`. Only a `problem` fails it. */
export interface Remark {
  level: "ok" | "warning" | "problem";
  area:
    | "config"
    | "database"
    | "privileges"
    | "rules"
    | "tasks"
    | "schedules"
    | "reports"
    | "connections"
    | "alerts";
  message: string;
}

/** What a feature adds to `signalbox check`. Each is asked only if what it is given could be had. */
export interface Checks {
  /** How much of the config is the feature's: "3 rules". */
  count?(config: ConfigData): string;
  config?(config: ConfigData): Remark[];
  /** Of what Signalbox's own tables hold. */
  stored?(sql: Sql): Promise<Remark[]>;
  /** The database may not have been migrated yet. */
  configOnDatabase?(sql: Sql, config: ConfigData): Promise<Remark[]>;
  /** How many connections it takes on all nodes together, besides each node's own. */
  connections?(config: ConfigData, nodes: number): number;
}

declare module "../../runtime/feature" {
  interface FeatureParts {
    checks: Checks;
  }
}

/** The remarks of one area, or its all-clear if there is none. */
export function remarksOn(
  area: Remark["area"],
  { problems = [], warnings = [], ok }: { problems?: string[]; warnings?: string[]; ok?: string },
): Remark[] {
  const as = (level: Remark["level"], messages: string[]): Remark[] =>
    messages.map((message) => ({ level, area, message }));
  return [
    ...as("ok", ok && !problems.length ? [ok] : []),
    ...as("problem", problems),
    ...as("warning", warnings),
  ];
}
