import type { DropCause, FlushReason } from "@/lib/model/collector";

export const REASONS: Record<FlushReason, string> = {
  full: "The buffer reached eventBufferSize or maxBufferBytes",
  idle: "No event came between two ticks",
  overdue: "Events kept coming for maxFlushInterval",
  forced: "Someone asked for it, or the process was stopping",
};

export const CAUSES: Record<DropCause, string> = {
  "buffers-full": "every buffer was full",
  flood: "a handler tracked faster than its node could take them",
  invalid: "what was tracked was not a valid event",
  "write-failed": "their flush was refused on every try, or the process stopped first",
  "refused-by-staging": "the database refused to stage them",
  "refused-by-table": "the event table refused them",
};
