import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { findPrograms } from "../local-db/programs";

/** A program such as `pg_dump`, of the same version as the server. The server's own may be a link to its folder. */
export function findTool(name: string): string {
  return join(dirname(realpathSync(join(findPrograms(undefined), "postgres"))), name);
}
