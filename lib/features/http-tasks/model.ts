import * as z from "zod";
import { newSecretSchema, variableSchema } from "../../destinations/webhook/model/secret";
import { urlSchema } from "../../destinations/webhook/model/webhook";
import { durationMs, strictObject } from "../../model/validate";
import type { RuleDefinition } from "../rules/model/config";

/** A union would report neither member's own fault. */
function orVariable(text: z.ZodType<string>, example: string): z.ZodType<string | { env: string }> {
  const isGiven = (value: unknown): boolean => typeof value === "string" || value instanceof Object;
  return z
    .custom<string | { env: string }>(isGiven, `expected "${example}", or { env: "NAME" }`)
    .superRefine((value, context) => {
      const { error } = (typeof value === "string" ? text : variableSchema).safeParse(value);
      for (const { path, message } of error?.issues ?? [])
        context.addIssue({ code: "custom", path, message });
    });
}

/** @see HttpOptions */
export const httpSchema = strictObject({
  url: orVariable(urlSchema, "https://…"),
  secret: orVariable(newSecretSchema, "whsec_…"),
  callbackTimeout: durationMs(1, "3650d").prefault("1d"),
});
export type HttpSettings = z.output<typeof httpSchema>;

export interface Declared {
  tasks: readonly { name: string; http?: unknown }[];
  rules: readonly RuleDefinition[];
}

function checkHttpTasks({ tasks, rules }: Declared, context: z.RefinementCtx): void {
  const refuse = (path: PropertyKey[], message: string): void =>
    context.addIssue({ code: "custom", path, message });
  tasks.forEach(({ http }, index) => {
    const issues = http === undefined ? [] : (httpSchema.safeParse(http).error?.issues ?? []);
    for (const { path, message } of issues) refuse(["tasks", index, "http", ...path], message);
  });
  rules.forEach(({ when, task }, index) => {
    if (when !== "async" && tasks.some(({ name, http }) => name === task && http))
      refuse(["rules", index, "task"], "a sync rule runs inside its write, so its task cannot have http");
  });
}

export const httpTasksConfig = { check: checkHttpTasks };
