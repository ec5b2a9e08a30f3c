import type { DropCause, FlushReason } from "@/lib/features/events/model/collector";

export const REASONS: Record<FlushReason, string> = {
  full: "The buffer reached its limit of events or bytes",
  idle: "No event came between two ticks",
  overdue: "Events kept coming for as long as a buffer may hold them",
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
