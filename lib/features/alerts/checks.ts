import { remarksOn, type Checks, type Remark } from "../../cli/toolkit/checks";
import type { ConfigData } from "../../model/config/config";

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

export const checks: Checks = { config: checkAlertVariables };
