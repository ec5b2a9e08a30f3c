import type { ErrorCode } from "../../../model/errors";
import type { Draft } from "../model/api";

// A request and its reply are a row of report_preview and no part of the job, which more people may read.

export type PreviewRequest = {
  params: unknown;
  dueAt: string;
  scheduledFor?: string;
  timezone: string;
  limit: number;
} & (
  | { task: string }
  /** A `trial` only looks for faults of the SQL itself. */
  | { draft: Draft; trial?: boolean }
);

export type Reply<Answer> = { answer: Answer } | { code: ErrorCode; message: string };
