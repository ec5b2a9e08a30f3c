import { pageOf } from "../../model/api/common";
import { transactionQuerySchema, transactionSchema } from "../../model/api/transactions";
import { route, type Route } from "../route";
import { listTransactions } from "./list-transactions";

export const transactionRoutes: Route[] = [
  route({
    method: "GET",
    path: "/transactions",
    role: "viewer",
    query: transactionQuerySchema,
    reply: pageOf(transactionSchema),
    handle: ({ sql, query }) => listTransactions(sql, query),
  }),
];
