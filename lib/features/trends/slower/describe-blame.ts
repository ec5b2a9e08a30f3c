import { cutShort } from "../../../model/text/words";
import { PART } from "../../../model/time-parts";
import { placeOf } from "../../findings";
import type { BlamedLine } from "./blamed-line";

const STATEMENT_SHOWN = 160;

export interface BlameWords {
  /** Follows "90% of the extra time is". */
  phrase: string;
  /** What a person can do about it. */
  label: string;
  advice: string;
}

/** `name` is of a statement or a host, if one is to blame. */
export function describeBlame(
  letter: string,
  name: string | undefined,
  line: BlamedLine | undefined,
): BlameWords {
  const at = line?.code ? ` at ${placeOf(line.code)}` : "";
  switch (letter) {
    case PART.http:
      return {
        phrase: `waiting for ${name ?? "replies from several hosts"}`,
        label: name ? "Look at the host" : "Look at the network",
        advice: name
          ? `Find out why ${name} answers slowly, or is called more often. This closes once it has recovered.`
          : "When many hosts are slow at once, look at the nodes' own network, proxy and DNS.",
      };
    case PART.sql:
      return {
        phrase: name ? `in this statement: ${cutShort(name, STATEMENT_SHOWN)}` : "in several SQL statements",
        label: name ? "Look at the statement" : "Look at the database",
        advice: name
          ? "Run it with explain analyze. The usual causes are a lost index, stale statistics, a lock, or more calls in each job."
          : "When many statements are slow at once, look at the database's load, disk and locks.",
      };
    case PART.connection:
      return {
        phrase: "waiting for a database connection",
        label: "Allow more connections",
        advice: "Raise connections in the config, or shorten the transactions that hold them.",
      };
    case PART.neighbours:
      return {
        phrase: "waiting behind the code of other jobs in a shared worker",
        label: "Move the task that computes",
        advice:
          "A task that computes holds up all that share its worker. Switch io off for it, or give the pool more workers.",
      };
    case PART.blocked:
      return line?.isFound
        ? {
            phrase: "inside a blocking call, such as execSync",
            label: "Look at the call",
            advice: "Find out why the program or file that the handler waits for has become slow.",
          }
        : {
            phrase: "waiting for a core, or inside a blocking call",
            label: "Look at the nodes' load",
            advice: "Workers shows what uses the CPU. Limit that task, or add a node.",
          };
    case PART.cpu:
      return {
        phrase: `computing${at}`,
        label: "Look at the code",
        advice: "Profile a running job from its page. If the code has not changed, its input has grown.",
      };
    default:
      return {
        phrase: at ? `waiting${at}` : "waiting for a timer, a file or a socket",
        label: "Look at what it awaits",
        advice:
          "It waits for something other than ctx.sql or HTTP, such as a timer, a cache or a database client of its own.",
      };
  }
}
