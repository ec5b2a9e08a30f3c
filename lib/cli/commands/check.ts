import { loadConfig } from "../../config/load";
import type { ConfigData } from "../../model/config";
import { isSignalboxError } from "../../model/errors";
import { counted } from "../../model/words";
import { checkConnections, type Fleet } from "../check/connections";
import { checkHold } from "../check/hold";
import { remarksOn, type Remark } from "../check/remark";
import { checkRules } from "../check/rules";
import { checkSchedules } from "../check/schedules";
import { checkServer } from "../check/server";
import { checkStoredWork } from "../check/stored-work";
import { configPath } from "../../config/find-config";
import type { ConfigFlags, DatabaseFlags } from "../flags";
import { runToEnd, type Lifetime } from "../lifetime";
import { openUnmigrated } from "../open-database";
import { printReply, table } from "../print";
import { keepStdoutForResult, withoutPasswords } from "../report";

type Flags = ConfigFlags & DatabaseFlags & Fleet & { json?: boolean };

function checkAlertVariables({ alerts }: ConfigData): Remark[] {
  const places = [alerts.smtp, alerts.heartbeat, ...alerts.channels].flatMap((part) =>
    Object.values(part ?? {}),
  );
  const names = places.flatMap((value) => (Object(value).env as string | undefined) ?? []);
  const warnings = [...new Set(names)]
    .filter((name) => !process.env[name])
    .map((name) => `${name} is not set here. Nodes and consoles need it to send alerts.`);
  return remarksOn("alerts", { warnings });
}

/** A config that does not load still leaves the database to check, and the reverse. */
async function inspect(flags: Flags, lifetime: Lifetime): Promise<Remark[]> {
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
    const parts = [
      counted(tasks, "task"),
      counted(config.rules.length, "rule"),
      counted(config.schedules.length, "schedule"),
    ];
    remarks.push(
      ...remarksOn("config", { ok: `The code loads: ${parts.join(", ")}` }),
      ...checkAlertVariables(config),
    );
  }
  const sql = await openUnmigrated(flags, lifetime).catch(noted("database"));
  if (!sql) return remarks;
  if (!flags.databaseUrl && !process.env.DATABASE_URL) {
    remarks.push(
      ...remarksOn("database", {
        warnings: ["DATABASE_URL is not set, so this is a check of the local database"],
      }),
    );
  }
  const server = await checkServer(sql);
  remarks.push(...server.remarks);
  if (server.hasTables) remarks.push(...(await checkSchedules(sql)));
  if (!config) return remarks;
  remarks.push(...(await checkRules(sql, config.rules)));
  if (server.hasTables)
    remarks.push(...(await checkHold(sql, config)), ...(await checkStoredWork(sql, config)));
  return [...remarks, ...(await checkConnections(sql, config, flags))];
}

export function check(flags: Flags): Promise<void> {
  keepStdoutForResult();
  return runToEnd(async (lifetime) => {
    const items = await inspect(flags, lifetime);
    const problems = items.filter(({ level }) => level === "problem").length;
    printReply(flags, { ok: problems === 0, items }, () => [
      ...table(items.map(({ level, area, message }) => [level, area, message])),
      "",
      problems ? `Found ${counted(problems, "problem")}` : "Found no problem",
    ]);
    if (problems) process.exitCode = 1;
  });
}
