import * as z from "zod";
import type { Sql } from "../../../db/connection";
import { operatedFeatures as features, operatedRoutes } from "../../features/operated";
import { environmentOf } from "../../model/config/environment";
import { messageOf, SignalboxError } from "../../model/errors";
import { didYouMean } from "../../model/text/suggest";
import { strictObject, validate } from "../../model/validate";
import { createLog } from "../../runtime/logger";
import type { Loop } from "../../runtime/loop";
import type { Service } from "../../runtime/service";
import { actorOfUser } from "../../server/access/model/actors";
import { refusalFor } from "../../server/access/model/session";
import { bulkRoutes } from "../../server/bulk/routes";
import { startBulkRunner } from "../../server/bulk/runner";
import type { CallContext } from "../../server/call-context";
import { callLocally, routeNamed, type LocalInput } from "../../server/call-locally";
import type { Route } from "../../server/route";
import { OPERATOR_ROUTES } from "./route-names";
import type { OperatorOptions } from "./types";

const ROUTES = [...operatedRoutes, ...bulkRoutes];

// A filter that was put beside `query`, and ignored, would list every job.
const inputSchema = strictObject({
  params: z.unknown().optional(),
  query: z.record(z.string(), z.unknown()).optional(),
  body: z.unknown().optional(),
});

export interface OpenRoutes extends Service {
  call(who: Required<OperatorOptions>, name: string, input?: LocalInput): ReturnType<Response["json"]>;
}

function findRoute(name: string): Route {
  const route = OPERATOR_ROUTES.some((offered) => offered === name) && routeNamed(ROUTES, name);
  if (route) return route;
  throw new SignalboxError(
    "not_found",
    `The client has no route "${name}".${didYouMean(String(name), OPERATOR_ROUTES)}`,
  );
}

function refuseUnlessJson(body: unknown): void {
  try {
    JSON.stringify(body);
  } catch (error) {
    throw new SignalboxError("invalid", `body: cannot be written as JSON: ${messageOf(error)}`);
  }
}

/** The routes that a client offers, on its own pool. */
export function openRoutes(sql: Sql): OpenRoutes {
  const [log, closing] = [createLog("signalbox client"), new AbortController()];
  let runner: Loop | undefined;
  const context: CallContext = {
    sql,
    log,
    features,
    env: process.env,
    environment: environmentOf(process.env),
    // No console may be running.
    wakeBulkRunner() {
      if (closing.signal.aborted) return;
      (runner ??= startBulkRunner({ sql, log, features }, { onlyWhenWoken: true })).wake();
    },
    service() {
      throw new Error("Only a console serves this route.");
    },
  };

  return {
    async call({ actor, role }, name, input = {}) {
      const route = findRoute(name);
      const refusal = route.role !== "public" && refusalFor(role, route.role);
      if (refusal) throw new SignalboxError("forbidden", refusal);
      validate(inputSchema, input);
      refuseUnlessJson(input.body);
      // The process that started it may have ended, as a serverless one does.
      if (name === "GET /bulk/:id" && role === "operator") context.wakeBulkRunner();
      const who = { actor: actorOfUser(actor), role, via: "token" } as const;
      return (await callLocally(context, route, input, { who, signal: closing.signal })).json();
    },
    async stop() {
      closing.abort();
      await runner?.stop();
    },
  };
}
