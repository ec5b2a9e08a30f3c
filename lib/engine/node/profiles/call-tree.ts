import type { Profiler, Runtime } from "node:inspector";
import type { Frame } from "../../../model/jobs/evidence";
import { ENGINE_FRAME, IDLE_FRAME, type Profile, type ProfileNode } from "../../../model/jobs/profile";
import { sumOf } from "../../../model/lists";
import { cutShort } from "../../../model/text/words";
import { SLICER_URL, type ProfileSlice } from "../../protocol/profile-slice";
import type { StackMapper } from "../workers/stack-mapper";

export const MOST_NODES = 10_000;
const LONGEST_NAME = 200;

/** Time in no JavaScript at all: in the event loop, and in what it calls. */
const PROGRAM_FRAME = "(program)";
const COLLECTOR_FRAME = "(garbage collector)";
const NOT_THE_JOBS = [IDLE_FRAME, PROGRAM_FRAME, ENGINE_FRAME];

/** A function. `engine` is Signalbox's code, and `runtime` is Node's and V8's. */
interface Place extends Omit<Frame, "user"> {
  owner: "user" | "package" | "runtime" | "engine";
  key: string;
}

interface Branch {
  id: number;
  place: Place;
  hits: number;
  children: Map<string, Branch>;
  /** Hits by their line. */
  lines: Map<number, number>;
}

interface Span {
  from: number;
  to: number;
  endedAt: number;
}

/** Shares a function's samples among its lines, whose counts may be of a little more or less time than was kept. */
function shareOut(hits: number, lines: Map<number, number>): NonNullable<ProfileNode["positionTicks"]> {
  const total = sumOf([...lines.values()], (ticks) => ticks);
  let [counted, given] = [0, 0];
  return [...lines].flatMap(([line, count]) => {
    const ticks = Math.round((hits * (counted += count)) / total) - given;
    given += ticks;
    return ticks > 0 ? { line, ticks } : [];
  });
}

function nowhere(name: string, owner: Place["owner"]): Place {
  return { function: name, file: "", line: 0, column: 0, owner, key: name };
}
const ENGINE = nowhere(ENGINE_FRAME, "engine");

/** A stack from the outermost frame of the user's or a package's, with each call into the engine as one frame. */
function trim(stack: Place[]): Place[] {
  const first = stack.findIndex(({ owner }) => owner === "user" || owner === "package");
  if (first < 0) return stack.includes(ENGINE) ? [ENGINE] : stack;
  const last = stack.findLastIndex(({ owner }) => owner === "user" || owner === "package");
  const engineAt = stack.indexOf(ENGINE, last);
  return stack
    .slice(first, engineAt < 0 ? undefined : engineAt + 1)
    .filter((place, index, kept) => place !== ENGINE || kept[index - 1] !== ENGINE);
}

/** Joins a worker's slices into one profile, in the user's files and lines. */
export class CallTree {
  /** Some stacks were cut short, for want of room. */
  truncated = false;
  private readonly branches: Branch[] = [];
  private readonly root = this.newBranch(nowhere("(root)", "runtime"));
  private readonly places = new Map<string, Place>();
  private readonly samples: number[] = [];
  private readonly times: number[] = [];

  constructor(private readonly mapper: Pick<StackMapper, "frameOf" | "lineOf">) {}

  get isEmpty(): boolean {
    return this.samples.length === 0;
  }

  /** The share of the samples that were the job's work. A collection may be anyone's doing, and counts for neither. */
  get busy(): number {
    const hitsOf = (name: string): number => this.root.children.get(name)?.hits ?? 0;
    const counted = this.samples.length - hitsOf(COLLECTOR_FRAME);
    return counted === 0 ? 1 : 1 - sumOf(NOT_THE_JOBS, hitsOf) / counted;
  }

  get userFiles(): string[] {
    return [...new Set(this.branches.flatMap(({ place }) => (place.owner === "user" ? place.file : [])))];
  }

  /** Takes the samples in a span of monotonic time, up to the job's end. */
  add({ nodes, startTime, samples = [], timeDeltas = [] }: ProfileSlice, { from, to, endedAt }: Span): void {
    const byId = new Map(nodes.map((node) => [node.id, node]));
    const parents = new Map(nodes.flatMap((node) => node.children?.map((id) => [id, node] as const) ?? []));
    const stackOf = (id: number): Runtime.CallFrame[] => {
      const [node, parent] = [byId.get(id), parents.get(id)];
      return node && parent ? [...stackOf(parent.id), node.callFrame] : [];
    };
    const found = new Map<number, Branch>();
    const ranOn = new Set<number>();
    let at = startTime;
    for (const [index, id] of samples.entries()) {
      at += timeDeltas[index] ?? 0;
      if (at > endedAt * 1000) ranOn.add(id);
      if (at < from * 1000 || at > Math.min(to, endedAt) * 1000) continue;
      const branch = found.get(id) ?? this.branchOf(stackOf(id));
      found.set(id, branch);
      branch.hits += 1;
      this.samples.push(branch.id);
      this.times.push(Math.max(Math.round(at), this.times.at(-1) ?? 0));
    }
    // Counts by line have no times, so those of a function that ran on might be the next job's.
    for (const [id, branch] of found) if (!ranOn.has(id)) this.addLines(branch, byId.get(id));
  }

  toProfile(): Omit<Profile, "signalbox"> {
    const { samples, times } = this;
    const [startTime = 0, last = 0] = [times[0], times.at(-1)];
    const scripts = new Map([["", 0]]);
    const nodes = this.branches.map(({ id, place, hits, children, lines }): ProfileNode => {
      if (!scripts.has(place.file)) scripts.set(place.file, scripts.size);
      const positionTicks = shareOut(hits, lines);
      return {
        id,
        callFrame: {
          functionName: place.function,
          scriptId: String(scripts.get(place.file)),
          url: place.file,
          lineNumber: place.line - 1,
          columnNumber: place.column - 1,
        },
        hitCount: hits,
        children: [...children.values()].map((child) => child.id),
        ...(positionTicks.length > 0 && { positionTicks }),
      };
    });
    const timeDeltas = times.map((at, index) => at - (times[index - 1] ?? at));
    return {
      nodes,
      startTime,
      endTime: last + Math.round((last - startTime) / times.length),
      samples,
      timeDeltas,
    };
  }

  private newBranch(place: Place): Branch {
    const branch = { id: this.branches.length + 1, place, hits: 0, children: new Map(), lines: new Map() };
    this.branches.push(branch);
    return branch;
  }

  private branchOf(frames: Runtime.CallFrame[]): Branch {
    const slicing = frames.some(({ url }) => url === SLICER_URL);
    const stack = slicing ? [ENGINE] : trim(frames.map((frame) => this.placeOf(frame)));
    let branch = this.root;
    for (const place of stack.length > 0 ? stack : [nowhere(PROGRAM_FRAME, "runtime")]) {
      let child = branch.children.get(place.key);
      if (!child && this.branches.length >= MOST_NODES && branch !== this.root) {
        this.truncated = true;
        break;
      }
      branch.children.set(place.key, (child ??= this.newBranch(place)));
      branch = child;
    }
    return branch;
  }

  private placeOf({ functionName, url, lineNumber, columnNumber }: Runtime.CallFrame): Place {
    const name = cutShort(functionName, LONGEST_NAME);
    if (url === "") return nowhere(name || "<anonymous>", "runtime");
    const key = `${name} ${url}:${lineNumber}:${columnNumber}`;
    let place = this.places.get(key);
    if (!place) {
      const frame = this.mapper.frameOf({
        function: name,
        file: url,
        line: lineNumber + 1,
        column: columnNumber + 1,
      });
      const owner = frame?.user ? "user" : url.startsWith("node:") ? "runtime" : "package";
      place = frame ? { ...frame, file: cutShort(frame.file, 2 * LONGEST_NAME), owner, key } : ENGINE;
      this.places.set(key, place);
    }
    return place;
  }

  private addLines(branch: Branch, node: Profiler.ProfileNode | undefined): void {
    if (!node || branch.place.owner !== "user" || this.placeOf(node.callFrame) !== branch.place) return;
    for (const { line, ticks } of node.positionTicks ?? []) {
      const mapped = this.mapper.lineOf(line);
      if (mapped?.file === branch.place.file)
        branch.lines.set(mapped.line, (branch.lines.get(mapped.line) ?? 0) + ticks);
    }
  }
}
