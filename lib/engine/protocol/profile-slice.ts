import type { Profiler } from "node:inspector";

/** What a worker has sampled since the slice before. Its times are in microseconds on the monotonic clock. */
export type ProfileSlice = Pick<Profiler.Profile, "nodes" | "startTime" | "samples" | "timeDeltas">;

/** The file of the code that cuts a slice, which runs on top of the handler's stack. */
export const SLICER_URL = "signalbox:profiler";
