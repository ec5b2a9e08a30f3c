import { randomUUID } from "node:crypto";
import type { OutgoingReport } from "../destinations/model/declaration";

/** A small report, as a sender is given it. */
export function outgoingReport(more: Partial<OutgoingReport> = {}): OutgoingReport {
  return {
    id: "7",
    subscriptionId: "3",
    ofAnalyst: false,
    name: "Sales",
    timezone: "UTC",
    dueAt: new Date("2030-01-31T08:30:00Z"),
    messageId: randomUUID(),
    filename: "sales.csv",
    contentType: "text/csv",
    body: Buffer.from("a,b\n1,2\n"),
    inline: false,
    row: null,
    limit: null,
    secret: null,
    secretEnv: null,
    accepted: null,
    refused: null,
    ...more,
  };
}
