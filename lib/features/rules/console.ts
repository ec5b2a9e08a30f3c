import { ruleViewSchema } from "./model/api";

export const namedSchemas = { Rule: ruleViewSchema };
