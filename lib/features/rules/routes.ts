import { nameParamsSchema, pageOf, pageQuerySchema } from "../../model/api/common";
import { route } from "../../server/route";
import { activate, deactivate, remove } from "./actions/audited";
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
    method: "POST",
    path: "/rules/:name/deactivate",
    summary: "Deactivate a rule",
    role: "operator",
    audit: "rule.deactivate",
    params: nameParamsSchema,
    body: deactivateRuleSchema,
    reply: ruleDeactivatedSchema,
    handle: ({ params: { name }, body: { plan, ...options }, ...call }) =>
      deactivate(call, name, options, confirmedForRule(plan, { rule: name })),
  }),
  route({
    method: "POST",
    path: "/rules/:name/activate",
    summary: "Activate a rule",
    role: "operator",
    audit: "rule.activate",
    params: nameParamsSchema,
    body: activateRuleSchema,
    reply: ruleActivatedSchema,
    handle: ({ params: { name }, body: { plan, ...options }, ...call }) =>
      activate(call, name, options, confirmedForRule(plan, { rule: name })),
  }),
  route({
    method: "DELETE",
    path: "/rules/:name",
    summary: "Remove a rule that no node declares",
    role: "operator",
    audit: "rule.remove",
    params: nameParamsSchema,
    reply: ruleRemovedSchema,
    handle: (call) => remove(call, call.params.name),
  }),
  route({
    method: "POST",
    path: "/rules/:name/remove",
    summary: "Remove a rule that no node declares, held to a plan",
    role: "operator",
    audit: "rule.remove",
    params: nameParamsSchema,
    body: removeRuleSchema,
    reply: ruleRemovedSchema,
    handle: ({ params: { name }, body, ...call }) =>
      remove(call, name, confirmedForRule(body.plan, { rule: name })),
  }),
];
