import { transaction } from "../../../db/connection";
import { nameParamsSchema, pageOf, pageQuerySchema } from "../../model/api/common";
import {
  activateRuleSchema,
  deactivateRuleSchema,
  ruleActivatedSchema,
  ruleDeactivatedSchema,
  ruleImpactSchema,
  ruleRemovedSchema,
  ruleViewSchema,
} from "../../model/api/rules";
import { activateRule } from "../../rules/activate-rule";
import { clearRuleJobs, switchRuleOff } from "../../rules/deactivate-rule";
import { removeRule } from "../../rules/remove-rule";
import { readRuleImpact } from "../../rules/rule-impact";
import { lockRule, readRule } from "../../rules/stored-rule";
import { route, type Route } from "../route";
import { getRule, listRules } from "./list-rules";

export const ruleRoutes: Route[] = [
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
    async handle({ sql, params: { name }, body, actor, audit }) {
      await transaction(sql, async (tx) => {
        const { state } = await lockRule(tx, name);
        const { running, waiting } = await readRuleImpact(tx, name);
        await switchRuleOff(tx, name, body, actor);
        await audit(tx, {
          detail: { ...body, running, waiting },
          before: { state },
          after: { state: body.hold ? "held" : "inactive" },
        });
      });
      return clearRuleJobs(sql, name, body);
    },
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
    handle: ({ sql, params, body, actor, audit }) =>
      transaction(sql, async (tx) => {
        const { state } = await lockRule(tx, params.name);
        const activated = await activateRule(tx, params.name, body, actor);
        await audit(tx, {
          detail: { released: activated.released, rerun: activated.rerun },
          before: { state },
          after: { state: activated.state },
        });
        return activated;
      }),
  }),
  route({
    method: "DELETE",
    path: "/rules/:name",
    summary: "Remove a rule that no node declares",
    role: "operator",
    audit: "rule.remove",
    params: nameParamsSchema,
    reply: ruleRemovedSchema,
    async handle({ sql, params: { name }, actor, audit }) {
      const { state, definition } = await readRule(sql, name);
      const before = { state, table: definition.table, task: definition.task };
      return removeRule(sql, name, actor, (tx, { cancelled }) =>
        audit(tx, { detail: { cancelled }, before }),
      );
    },
  }),
];
