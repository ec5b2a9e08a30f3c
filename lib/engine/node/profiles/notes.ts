import { formatCount, listed } from "../../../model/text/words";
import { MOST_NODES, type CallTree } from "./call-tree";

/** Below this share of the samples, a job is said to be idle. */
const IDLE_BELOW = 0.05;

export interface Circumstances {
  /** Why the samples stop before the time that was asked for. */
  cutBy?: "end" | "blocked" | "silent";
  /** The tasks of the other jobs that ran in the worker meanwhile. */
  neighbours: Set<string>;
  shared: boolean;
}

const CUTS = {
  end: "The job ended while it was being profiled, so this goes up to its end.",
  blocked:
    "The handler then entered a blocking native call, such as execSync or pbkdf2Sync, which has not returned. This goes up to that call.",
  silent: "Its worker then stopped answering, so this is shorter than was asked for.",
};

/** What a reader of the profile must know. */
export function notesOn(tree: CallTree, { cutBy, neighbours, shared }: Circumstances): string[] {
  const others = neighbours.size > 0 ? `, such as those of ${listed([...neighbours].sort())}` : "";
  return [
    tree.busy < IDLE_BELOW &&
      "The job was idle: it waited, and ran almost no code. Its stack shows the line that it awaits.",
    cutBy && CUTS[cutBy],
    shared &&
      `The job runs in a shared worker. The profile is of that whole worker, and has the code of any other jobs in it${others}.`,
    tree.truncated &&
      `It met over ${formatCount(MOST_NODES)} different calls. The time of the later ones is counted to their callers.`,
  ].filter((note) => typeof note === "string");
}
