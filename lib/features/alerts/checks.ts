import { remarksOn, type Checks, type Remark } from "../../cli/toolkit/checks";
import type { ConfigData } from "../../model/config/config";
import { variablesIn, variablesOf } from "./variables";

function checkAlertVariables({ alerts }: ConfigData): Remark[] {
  const ofChannels = alerts.channels.flatMap((each) => (each.type === "email" ? [] : variablesOf(each, {})));
  const names = [...variablesIn(alerts.smtp?.url, alerts.heartbeat?.url), ...ofChannels];
  const warnings = [...new Set(names)]
    .filter((name) => !process.env[name])
    .map((name) => `${name} is not set here. Nodes and consoles need it to send alerts.`);
  return remarksOn("alerts", { warnings });
}

export const checks: Checks = { config: checkAlertVariables };
