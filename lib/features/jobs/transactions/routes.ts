import { pageOf } from "../../../model/api/common";
import { route, type Route } from "../../../server/route";
import { getSemaphores } from "../../sync-rules/get-semaphores";
import { semaphoresSchema } from "../../sync-rules/model/api";
import { transactionQuerySchema, transactionSchema } from "../model/transactions";
import { listTransactions } from "./list-transactions";

export const transactionRoutes: Route[] = [
  route({
    method: "GET",
    path: "/transactions",
    summary: "List the attempts that are running",
    role: "viewer",
    query: transactionQuerySchema,
    reply: pageOf(transactionSchema),
    handle: ({ sql, query }) => listTransactions(sql, query),
  }),
  route({
    method: "GET",
    path: "/transactions/semaphores",
    summary: "Read the use of the semaphores of sync rules",
    role: "viewer",
    reply: semaphoresSchema,
    handle: ({ sql }) => getSemaphores(sql),
  }),
];
