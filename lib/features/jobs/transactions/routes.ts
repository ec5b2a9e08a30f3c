import { pageOf } from "../../../model/api/common";
import { loadParts } from "../../../runtime/feature";
import { route } from "../../../server/route";
import { transactionQuerySchema, transactionSchema } from "../model/transactions";
import { listTransactions } from "./list-transactions";

export const transactionRoutes = [
  route({
    method: "GET",
    path: "/transactions",
    summary: "List the attempts that are running",
    role: "viewer",
    query: transactionQuerySchema,
    reply: pageOf(transactionSchema),
    handle: async ({ sql, query, features }) =>
      listTransactions(sql, query, (await loadParts(features, "syncWrites"))[0]),
  }),
];
