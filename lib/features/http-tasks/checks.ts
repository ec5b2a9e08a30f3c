import { remarksOn, type Checks, type Remark } from "../../cli/toolkit/checks";
import type { ConfigData } from "../../model/config/config";
import { messageOf } from "../../model/errors";
import { readSecret, readUrl } from "./variables";

function faultOf(
  task: string,
  read: (variable: { env: string }) => string,
  env: string | undefined,
): string[] {
  try {
    if (env !== undefined) read({ env });
    return [];
  } catch (error) {
    return [`Task ${task}: ${messageOf(error)}`];
  }
}

function checkVariables({ tasks }: ConfigData): Remark[] {
  const problems = tasks.flatMap(({ name, httpEnv }) => [
    ...faultOf(name, readUrl, httpEnv?.url),
    ...faultOf(name, readSecret, httpEnv?.secret),
  ]);
  return remarksOn("tasks", { problems });
}

export const checks: Checks = { config: checkVariables };
