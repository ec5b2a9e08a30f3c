import {
  LEAST_UPPER_BOUND,
  originalPositionFor,
  sourceContentFor,
  TraceMap,
} from "@jridgewell/trace-mapping";
import { readFileSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { LoadedConfig } from "../../../config/load";
import type { Frame, Stack } from "../../../model/jobs/evidence";
import type { RawFrame, RawStack } from "../../protocol/worker-protocol";
import { WORKER_PATH } from "./worker-process";

const LINES_BEFORE = 5;
const LINES = 10;
const LINE_LENGTH = 500;

/** Turns a worker's frames into the user's files and lines, with the source as it was when the node loaded it. */
export class StackMapper {
  private map: TraceMap | undefined;

  constructor(private readonly loaded: LoadedConfig) {}

  toStack({ mode, frames, steps, host, note }: RawStack, takenAt: string): Stack {
    const ofSteps = steps?.map((step) => ({ name: step.name, ...this.placeOf(step.frames) }));
    return { mode, ...this.placeOf(frames), steps: ofSteps, host, note, takenAt };
  }

  private placeOf(raw: readonly RawFrame[]): Pick<Stack, "frames" | "source"> {
    const frames = raw.flatMap((frame) => this.toFrame(frame) ?? []);
    // Above the handler, Node's frames are the workings of a call that it made, such as to ctx.log.
    const first = frames.findIndex((frame) => !frame.file.startsWith("node:"));
    const last = frames.findLastIndex((frame) => !frame.file.startsWith("node:"));
    const shown = first < 0 ? [] : frames.slice(first, last + 1);
    const innermost = shown.find((frame) => frame.user);
    return {
      frames: shown.map((frame) => ({ ...frame, file: this.shortName(frame.file) })),
      source: innermost ? this.sourceAround(innermost) : null,
    };
  }

  /** Undefined for a frame of Signalbox's own. */
  frameOf(raw: RawFrame): Frame | undefined {
    const frame = this.toFrame(raw);
    return frame && { ...frame, file: this.shortName(frame.file) };
  }

  /** Where a whole line of the bundle came from. */
  lineOf(bundleLine: number): Pick<Frame, "file" | "line"> | undefined {
    // What esbuild maps a line's first column to may be the end of the line before.
    const at = { line: Math.max(bundleLine, 1), column: 1 };
    const after = originalPositionFor(this.sourceMap, { ...at, bias: LEAST_UPPER_BOUND });
    const { source, line } = after.source === null ? originalPositionFor(this.sourceMap, at) : after;
    return source === null ? undefined : { file: this.shortName(source), line };
  }

  /** Of a file by the name that a frame gives it. */
  linesOf(file: string): string[] | undefined {
    return sourceContentFor(this.sourceMap, resolve(this.loaded.root, file))?.split(/\r?\n/);
  }

  private get sourceMap(): TraceMap {
    return (this.map ??= new TraceMap(readFileSync(`${this.loaded.bundlePath}.map`, "utf8")));
  }

  private toFrame(frame: RawFrame): Frame | undefined {
    const name = frame.function || "<anonymous>";
    if (frame.file === pathToFileURL(this.loaded.bundlePath).href) {
      const at = { line: Math.max(frame.line, 1), column: Math.max(frame.column - 1, 0) };
      const { source, line, column } = originalPositionFor(this.sourceMap, at);
      if (source === null) return undefined;
      return {
        function: name,
        file: source,
        line,
        column: column + 1,
        // The config's own folder may be inside a package, as the demo's is once it is installed.
        user: !this.shortName(source).split(sep).includes("node_modules"),
      };
    }
    const file = frame.file.startsWith("file:") ? fileURLToPath(frame.file) : frame.file;
    const ours = dirname(file) === dirname(WORKER_PATH);
    return file === "" || ours
      ? undefined
      : { function: name, file, line: frame.line, column: frame.column, user: false };
  }

  private shortName(file: string): string {
    const inside = isAbsolute(file) ? relative(this.loaded.root, file) : file;
    return inside.startsWith(`..${sep}`) ? file : inside;
  }

  private sourceAround({ file, line }: Frame): Stack["source"] {
    const lines = this.linesOf(file);
    if (!lines) return null;
    const firstLine = Math.max(1, Math.min(line - LINES_BEFORE, lines.length - LINES + 1));
    const around = lines
      .slice(firstLine - 1, firstLine - 1 + LINES)
      .map((text) => text.slice(0, LINE_LENGTH));
    return { file: this.shortName(file), line, firstLine, lines: around };
  }
}
