import type { ChangeSignal } from "../../server/stream/read-pulse";
import { messageSchema, stepSchema } from "./model/api";

export const changeSignals: ChangeSignal[] = [
  {
    name: "messages",
    // A job that takes one is a change of jobs.
    read: (sql) => sql`select concat(min(id), ' ', max(id)) from signalbox.message`,
    affects: ["messages"],
  },
];

export const namedSchemas = { Step: stepSchema, Message: messageSchema };
