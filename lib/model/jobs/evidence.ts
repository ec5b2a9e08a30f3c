/** What a handler threw, cleaned and cut for storage. */
export interface JobError {
  name: string;
  message: string;
  stack?: string;
  /** The thrown error's own `code`, such as `ECONNREFUSED` or a SQLSTATE. */
  code?: string;
  cause?: JobError;
  /** Those of an `AggregateError`, as from `Promise.any`. */
  errors?: JobError[];
  /** How many of its own inner errors there was no room for. */
  omitted?: number;
}

export interface Frame {
  function: string;
  /** Relative to the config's folder when inside it. */
  file: string;
  line: number;
  column: number;
  /** False for Node's own frames and those of packages. */
  user: boolean;
}

/** Where a handler is. Signalbox's own frames are left out. */
export interface Stack {
  /** `blocked`: inside a native call such as `execSync`, which yields no frames until it returns. */
  mode: "spinning" | "awaiting" | "blocked" | "unknown";
  /** Innermost first. */
  frames: Frame[];
  /** Ten lines around the innermost user frame. */
  source: { file: string; line: number; firstLine: number; lines: string[] } | null;
  /** Why frames are missing, when they are. */
  note?: string;
  takenAt: string;
}

export type LogLevel = "debug" | "info" | "warn" | "error";

export interface LogLine {
  at: string;
  level: LogLevel;
  message: string;
  /** Set on the marker that stands for the lines cut from the middle of a long log. */
  cut?: number;
}

export interface Progress {
  /** From 0 to 100. */
  percent: number | null;
  message: string | null;
  at: string;
}
