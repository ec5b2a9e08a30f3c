import type { ChangeSignal } from "../../server/stream/read-pulse";
import { checkInSchema, expectationSchema } from "./model/api";

export const namedSchemas = { CheckIn: checkInSchema, Expectation: expectationSchema };

export const changeSignals: ChangeSignal[] = [
  {
    name: "checkIns",
    read: (sql) => sql`select max(reported_at) from signalbox.expectation where kind = 'check-in'`,
    affects: ["check-ins"],
  },
  // An expectation becomes overdue with no write to its row.
  {
    name: "overdue",
    read: (sql) =>
      sql`select max(id) from signalbox.finding where closed_at is null and kind = 'did-not-run'`,
    affects: ["check-ins", "tasks"],
  },
];
