import { nameParamsSchema, pageOf, pageQuerySchema } from "../../model/api/common";
import { route } from "../../server/route";
import { activateRule } from "./actions/activate-rule";
import { deactivateRule } from "./actions/deactivate-rule";
import { removeRule } from "./actions/remove-rule";
import { confirmedForRule, readRuleImpact } from "./actions/rule-impact";
import { getRule, listRules } from "./list-rules";
import {
  activateRuleSchema,
  deactivateRuleSchema,
  removeRuleSchema,
  ruleActivatedSchema,
  ruleDeactivatedSchema,
  ruleImpactSchema,
  ruleRemovedSchema,
  ruleViewSchema,
} from "./model/api";

const onRule = { method: "POST", role: "operator", params: nameParamsSchema } as const;

export const routes = [
  route({
    method: "GET",
    path: "/rules",
    summary: "List rules",
    role: "viewer",
    query: pageQuerySchema,
    reply: pageOf(ruleViewSchema),
    handle: ({ sql, query }) => listRules(sql, query),
  }),
  route({
    method: "GET",
    path: "/rules/:name",
    summary: "Read a rule",
    role: "viewer",
    params: nameParamsSchema,
    reply: ruleViewSchema,
    handle: ({ sql, params }) => getRule(sql, params.name),
  }),
  route({
    method: "GET",
    path: "/rules/:name/impact",
    summary: "Preview what deactivating a rule would touch",
    role: "viewer",
    params: nameParamsSchema,
    reply: ruleImpactSchema,
    handle: ({ sql, params }) => readRuleImpact(sql, params.name),
  }),
  route({
    ...onRule,
    path: "/rules/:name/deactivate",
    summary: "Deactivate a rule",
    description:
      "Unless you set `hold`, writes made from now on never fire the rule, not even later. Its existing jobs " +
      "carry on.",
    audit: "rule.deactivate",
    body: deactivateRuleSchema,
    reply: ruleDeactivatedSchema,
    handle: ({ params: { name }, body: { plan, ...options }, ...call }) =>
      deactivateRule(call, name, options, confirmedForRule(plan, { rule: name })),
  }),
  route({
    ...onRule,
    path: "/rules/:name/activate",
    summary: "Activate a rule",
    description: "The rule fires again, and its held jobs are released.",
    audit: "rule.activate",
    body: activateRuleSchema,
    reply: ruleActivatedSchema,
    handle: ({ sql, params: { name }, body: { plan, ...options }, actor, audit }) =>
      activateRule(sql, name, options, actor, { audit, confirmed: confirmedForRule(plan, { rule: name }) }),
  }),
  route({
    method: "DELETE",
    path: "/rules/:name",
    summary: "Remove a rule that no node declares",
    role: "operator",
    audit: "rule.remove",
    params: nameParamsSchema,
    reply: ruleRemovedSchema,
    handle: ({ sql, params, actor, audit }) => removeRule(sql, params.name, actor, { audit }),
  }),
  route({
    ...onRule,
    path: "/rules/:name/remove",
    summary: "Remove a rule that no node declares, with the plan of a preview",
    audit: "rule.remove",
    body: removeRuleSchema,
    reply: ruleRemovedSchema,
    handle: ({ sql, params: { name }, body, actor, audit }) =>
      removeRule(sql, name, actor, { audit, confirmed: confirmedForRule(body.plan, { rule: name }) }),
  }),
];
