import * as z from "zod";
import { timeSchema } from "../api/common";

// The library exports these types, and the API describes its replies by their schemas.

/** What a handler threw, cleaned and cut for storage. */
export interface JobError {
  name: string;
  message: string;
  stack?: string;
  /** The thrown error's own `code`, such as `ECONNREFUSED` or a SQLSTATE. */
  code?: string;
  /** The step that threw it, or that was running when its attempt was ended. */
  step?: string;
  cause?: JobError;
  /** Those of an `AggregateError`, as from `Promise.any`. */
  errors?: JobError[];
  /** How many of its own inner errors there was no room for. */
  omitted?: number;
}

const errorShape = {
  name: z.string(),
  message: z.string(),
  stack: z.string().optional(),
  code: z.string().optional(),
};

const innerErrorSchema = z
  .looseObject(errorShape)
  .describe("It may have a `cause`, `errors` and `omitted` of its own.");

export const jobErrorSchema: z.ZodType<JobError> = z.object({
  ...errorShape,
  step: z.string().optional(),
  cause: innerErrorSchema.optional(),
  errors: z.array(innerErrorSchema).optional(),
  omitted: z.number().optional(),
});

export const frameSchema = z.object({
  function: z.string(),
  /** Relative to the config's folder when inside it. */
  file: z.string(),
  line: z.number(),
  column: z.number(),
  /** False for Node's own frames and those of packages. */
  user: z.boolean(),
});
export type Frame = z.infer<typeof frameSchema>;

const placeShape = {
  /** Innermost first. */
  frames: z.array(frameSchema),
  /** Ten lines around the innermost user frame. */
  source: z
    .object({ file: z.string(), line: z.number(), firstLine: z.number(), lines: z.array(z.string()) })
    .nullable(),
};

/** Where a handler is. Signalbox's own frames are left out. */
export const stackSchema = z.object({
  /** `blocked`: inside a native call such as `execSync`, which yields no frames until it returns. */
  mode: z.enum(["spinning", "awaiting", "blocked", "unknown"]),
  ...placeShape,
  /** Where each running step is, for the first 20. While one spins, only that one is listed. */
  steps: z.array(z.object({ name: z.string(), ...placeShape })).optional(),
  /** Of a task with `http`: the host whose reply it waits for. It has no frames. */
  host: z.string().optional(),
  /** Why frames are missing, when they are. */
  note: z.string().optional(),
  takenAt: timeSchema,
});
export type Stack = z.infer<typeof stackSchema>;

export const logLineSchema = z.object({
  at: timeSchema,
  level: z.enum(["debug", "info", "warn", "error"]),
  message: z.string(),
  /** Set on the marker that stands for the lines cut from the middle of a long log. */
  cut: z.number().optional(),
});
export type LogLine = z.infer<typeof logLineSchema>;
export type LogLevel = LogLine["level"];

export const progressSchema = z.object({
  /** From 0 to 100. */
  percent: z.number().nullable(),
  message: z.string().nullable(),
  at: timeSchema,
});
export type Progress = z.infer<typeof progressSchema>;
