import { askForTaskStack, readStacks } from "../../../engine/store";
import type { Stack } from "../../../model/jobs/evidence";
import { PART } from "../../../model/time-parts";
import { codeInStack, type Pass } from "../../findings";
import type { BlamedCode } from "../../findings/model/api";
import { liveNodes } from "../../nodes";
import type { Slowdown } from "./slowdown";

// A statement or a host has a name. For any other time, a node is asked where the task's jobs are. That holds up a
// worker, so it is done for few tasks, and seldom.

const MEMORY = "slower:lines";
const MOST_TASKS = 5;
const MOST_TRIES = 4;
const ANSWER_MS = 30_000;

/** What a stack must show to be of the time that has grown. */
const MODES: Record<string, Stack["mode"] | undefined> = {
  [PART.cpu]: "spinning",
  [PART.other]: "awaiting",
  [PART.blocked]: "blocked",
};

interface Search {
  task: string;
  mode: Stack["mode"];
  tries: number;
  askedAt: number;
  requestId?: string;
  isFound?: boolean;
  code?: BlamedCode;
}

export interface BlamedLine extends Pick<Search, "code" | "isFound"> {
  isAwaited: boolean;
}

async function advance(pass: Pass, search: Search): Promise<Search> {
  const { sql, now } = pass;
  if (search.requestId) {
    const [answer] = await readStacks(sql, [search.requestId]);
    if (!answer && now - search.askedAt < ANSWER_MS) return search;
    const stack = answer?.stack;
    // One with a note is of another job's code, or only of where the handler starts.
    if (answer && stack?.mode === search.mode && (!stack.note || stack.mode === "blocked"))
      return { ...search, requestId: undefined, isFound: true, code: codeInStack(answer.jobId, stack) };
  }
  const nodes = (await pass.once(liveNodes)).filter(({ declares }) => declares.tasks.includes(search.task));
  const node = nodes[search.tries % nodes.length];
  if (search.isFound || search.tries >= MOST_TRIES || pass.preview || !node)
    return { ...search, requestId: undefined };
  return {
    ...search,
    tries: search.tries + 1,
    askedAt: now,
    requestId: await askForTaskStack(sql, search.task, node.id),
  };
}

/** By task. A pass never waits for an answer: a later one collects it. */
export async function findLines(
  pass: Pass,
  slowdowns: readonly Slowdown[],
): Promise<Map<string, BlamedLine>> {
  const before = pass.recall<Search[]>(MEMORY) ?? [];
  const searches: Search[] = [];
  for (const { task, blames } of slowdowns) {
    const mode = MODES[blames[0].key];
    if (!mode || searches.length === MOST_TASKS) continue;
    const earlier = before.find((each) => each.task === task && each.mode === mode);
    searches.push(await advance(pass, earlier ?? { task, mode, tries: 0, askedAt: 0 }));
  }
  pass.remember(MEMORY, searches.length > 0 ? searches : undefined);
  return new Map(
    searches.map(({ task, code, isFound, requestId }) => [
      task,
      { code, isFound, isAwaited: requestId !== undefined },
    ]),
  );
}
