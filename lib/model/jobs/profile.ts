import * as z from "zod";
import { timeSchema } from "../api/common";
import { durationMs, strictObject } from "../validate";

export const DEFAULT_PROFILE = "5s";
/** With the waits around it, this has to fit in the minute for which a request is kept. */
export const LONGEST_PROFILE = "30s";

/** POST /jobs/:id/profile */
export const profileRequestSchema = strictObject({
  /** How long to sample. */
  for: durationMs("100ms", LONGEST_PROFILE).prefault(DEFAULT_PROFILE),
});

/** V8's name for time in which the thread waits, and ours for the engine's own work. Neither is the handler's. */
export const IDLE_FRAME = "(idle)";
export const ENGINE_FRAME = "(signalbox)";

const profileNodeSchema = z.object({
  id: z.number(),
  /** Where the function starts. The line and column count from 0, and are -1 for native code. */
  callFrame: z.object({
    functionName: z.string(),
    scriptId: z.string(),
    /** Relative to the config's folder when inside it. */
    url: z.string(),
    lineNumber: z.number(),
    columnNumber: z.number(),
  }),
  /** The samples that were taken in the function itself. */
  hitCount: z.number(),
  children: z.array(z.number()),
  /** Those samples by their line, which counts from 1. */
  positionTicks: z.array(z.object({ line: z.number(), ticks: z.number() })).optional(),
});
export type ProfileNode = z.infer<typeof profileNodeSchema>;

const excerptSchema = z.object({ file: z.string(), firstLine: z.number(), lines: z.array(z.string()) });
export type Excerpt = z.infer<typeof excerptSchema>;

/** A `.cpuprofile`, as Chrome's DevTools and Speedscope read it. Its times are in microseconds. */
export const profileSchema = z.object({
  /** The root comes first, and each node before its children. */
  nodes: z.array(profileNodeSchema),
  startTime: z.number(),
  endTime: z.number(),
  samples: z.array(z.number()),
  timeDeltas: z.array(z.number()),
  /** What the format has no place for. Other tools pass over it. */
  signalbox: z.object({
    jobId: z.string(),
    task: z.string(),
    node: z.string(),
    worker: z.string(),
    takenAt: timeSchema,
    /** The share of the samples in which the thread was running the job's code, from 0 to 1. */
    busy: z.number(),
    /** What a reader must know: that it was idle, ended early, or shares its worker. */
    notes: z.array(z.string()),
    /** The files that are the user's own, and not Node's or a package's. */
    userFiles: z.array(z.string()),
    /** Their lines around those that were sampled most. */
    sources: z.array(excerptSchema),
  }),
});
export type Profile = z.infer<typeof profileSchema>;

/** A node's answer: a profile, or why there is none. */
export type ProfileAnswer =
  { profile: Profile } | { refusal: "not-running" | "blocked" | "silent" } | { fault: string };
