import type { Sql } from "../../../../db/connection";
import { errorCode, isUnreachable } from "../../../../db/faults";
import { isPostgresUrl, notAUrl, readAddress } from "../../../../db/session/address";
import { openPool } from "../../../../db/session/open-pool";
import { isSignalboxError, messageOf } from "../../../model/errors";
import { withoutPasswords } from "../../../model/masking/mask-url";
import type { SavedReportsSettings } from "../model/config";

export const POOLED =
  "savedReports.databaseUrl leads to a pooler, which would hand one report's session on to the next. Give it the server's own address.";

/**
 * A pooler refuses or drops the second, by which it is known. With JIT the server may compile the inspection of the role
 * before each report, which takes a hundred times as long as running it.
 */
const AT_STARTUP = { default_transaction_read_only: "on", "signalbox.direct": "on", jit: "off" };

/** One connection of the role, which opens on first use. It throws if the setting gives no URL that will do. */
export function openRole({ databaseUrl }: SavedReportsSettings, name: string, idleSeconds = 0): Sql {
  const isUrl = typeof databaseUrl === "string";
  const source = isUrl ? "savedReports.databaseUrl" : `${databaseUrl.env}, which savedReports names,`;
  const url = isUrl ? databaseUrl : process.env[databaseUrl.env];
  if (!url) throw new Error(`${source} is not set in the node's environment.`);
  if (!isPostgresUrl(url)) throw notAUrl(source);
  const { pooled, connectSeconds = 10 } = readAddress(url);
  if (pooled) throw new Error(POOLED);
  const sql = openPool(url, "application", `signalbox ${name}`, {
    max: 1,
    idle_timeout: idleSeconds,
    connect_timeout: connectSeconds,
    fetch_types: false,
    // A replica is a good place for reports.
    target_session_attrs: undefined,
  });
  Object.assign(sql.options.connection, AT_STARTUP);
  Object.assign(sql.options, { max_lifetime: null });
  return sql;
}

/** Why the role cannot be used, from a fault of `openRole` or of its first statement. */
export function describeConnectFault(error: unknown): string {
  const message = withoutPasswords(messageOf(error));
  if (/unsupported startup parameter/.test(message)) return POOLED;
  return errorCode(error) && !isSignalboxError(error)
    ? `The database of savedReports ${isUnreachable(error) ? "cannot be reached" : "refuses the role"}: ${message}.`
    : message;
}
