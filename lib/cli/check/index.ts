import { configPath } from "../../config/find-config";
import { loadConfig } from "../../config/load";
import { features } from "../../features";
import { isSignalboxError } from "../../model/errors";
import { withoutPasswords } from "../../model/masking/mask-url";
import { counted } from "../../model/text/words";
import { loadParts } from "../../runtime/feature";
import { type Remark } from "../toolkit/checks";
import type { ConfigFlags, DatabaseFlags } from "../toolkit/flags";
import { type Lifetime } from "../toolkit/lifetime";
import { openUnmigrated } from "../toolkit/open-database";
import { keepStdoutForResult } from "../toolkit/output";
import { createPrinter, table } from "../toolkit/print";
import { checkConnections, type Fleet } from "./connections";
import { checkHold } from "./hold";
import { checkServer } from "./server";
import { checkStoredWork } from "./stored-work";

type Flags = ConfigFlags & DatabaseFlags & Fleet & { json?: boolean };

/** A config that does not load still leaves the database to check, and the reverse. */
async function inspect(flags: Flags, lifetime: Lifetime): Promise<Remark[]> {
  const checks = await loadParts(features, "checks");
  const remarks: Remark[] = [];
  const noted = (area: Remark["area"]) => (error: unknown) => {
    if (!isSignalboxError(error)) throw error;
    remarks.push({ level: "problem", area, message: withoutPasswords(error.message) });
    return undefined;
  };
  const config = (await loadConfig(configPath(flags), { signal: lifetime.signal }).catch(noted("config")))
    ?.data;
  if (config) {
    const tasks = config.tasks.filter(({ name }) => !name.startsWith("signalbox.")).length;
    const counts = [counted(tasks, "task"), ...checks.flatMap((each) => each.count?.(config) ?? [])];
    remarks.push({ level: "ok", area: "config", message: `The code loads: ${counts.join(", ")}` });
    remarks.push(...checks.flatMap((each) => each.config?.(config) ?? []));
  }
  const sql = await openUnmigrated(flags, lifetime).catch(noted("database"));
  if (!sql) return remarks;
  if (!flags.databaseUrl && !process.env.DATABASE_URL) {
    const message = "DATABASE_URL is not set, so this is a check of the local database";
    remarks.push({ level: "warning", area: "database", message });
  }
  const server = await checkServer(sql);
  remarks.push(...server.remarks);
  for (const { stored } of checks) if (stored && server.hasTables) remarks.push(...(await stored(sql)));
  if (!config) return remarks;
  for (const each of checks) remarks.push(...((await each.configOnDatabase?.(sql, config)) ?? []));
  if (server.hasTables)
    remarks.push(...(await checkHold(sql, config)), ...(await checkStoredWork(sql, config)));
  return [...remarks, ...(await checkConnections(sql, config, flags, checks))];
}

export async function check(flags: Flags, lifetime: Lifetime): Promise<void> {
  keepStdoutForResult();
  const items = await inspect(flags, lifetime);
  const problems = items.filter(({ level }) => level === "problem").length;
  createPrinter(flags).printReply({ ok: problems === 0, items }, () => [
    ...table(items.map(({ level, area, message }) => [level, area, message])),
    "",
    problems ? `Found ${counted(problems, "problem")}` : "Found no problem",
  ]);
  if (problems) process.exitCode = 1;
}
