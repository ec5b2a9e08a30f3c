import { z } from "zod";
import { nameSchema, strictObject, textSchema } from "./validate";

export const RULE_OPERATIONS = ["insert", "update", "delete"] as const;
export type RuleOperation = (typeof RULE_OPERATIONS)[number];

export const ruleSchema = strictObject({
  name: nameSchema,
  table: nameSchema,
  on: z.array(z.enum(RULE_OPERATIONS)).min(1, "name at least one of insert, update and delete"),
  when: z.literal("async", { error: 'expected "async"' }).default("async"),
  condition: textSchema.min(1).optional(),
  columns: z.array(nameSchema).min(1).optional(),
  task: nameSchema,
});
export type RuleDefinition = z.output<typeof ruleSchema>;
