import { Session, type Debugger, type Runtime } from "node:inspector";
import type { RawFrame, RawStack } from "../../protocol/worker-protocol";
import type { Attempt } from "../attempt";
import { framesOf, slotOf } from "./frames";

/** A search of this much takes most of a second. */
const LARGE_HEAP_BYTES = 96 * 2 ** 20;
const HATCH = Symbol.for("signalbox.hatch");
const HATCH_SOURCE = 'globalThis[Symbol.for("signalbox.hatch")]';
const hatch = globalThis as unknown as Record<symbol, unknown>;

/** A session on this same thread answers before `post` returns. */
function ask<Reply>(session: Session, method: string, params: object = {}): Reply {
  let answer: { error: Error | null; reply: unknown } | undefined;
  session.post(method, params, (error, reply) => (answer = { error, reply }));
  if (!answer || answer.error) throw answer?.error ?? new Error(`The inspector did not answer ${method}`);
  return answer.reply as Reply;
}

function withInspector<T>(work: (session: Session, idOf: (value: unknown) => string | undefined) => T): T {
  const session = new Session();
  session.connect();
  try {
    return work(session, (value) => {
      hatch[HATCH] = value;
      return ask<Runtime.EvaluateReturnType>(session, "Runtime.evaluate", { expression: HATCH_SOURCE }).result
        .objectId;
    });
  } finally {
    delete hatch[HATCH];
    session.disconnect();
  }
}

function allPromises(): Promise<unknown>[] {
  return withInspector((session, idOf) => {
    const { objects } = ask<Runtime.QueryObjectsReturnType>(session, "Runtime.queryObjects", {
      prototypeObjectId: idOf(Promise.prototype),
    });
    const functionDeclaration = `function () { ${HATCH_SOURCE} = this; }`;
    ask(session, "Runtime.callFunctionOn", { objectId: objects.objectId, functionDeclaration });
    return hatch[HATCH] as Promise<unknown>[];
  });
}

/**
 * Who awaits `target`. V8 builds an async stack by following what waits for the running promise reaction, so we
 * run one whose next promise, by way of `Symbol.species`, is `target`. It gets no working `resolve`, so `target`
 * is left as it was. V8 does not document this; a test pins it.
 */
function awaitersOf(target: Promise<unknown>, onFrames: (frames: RawFrame[]) => void): void {
  const nothing = (): void => {};
  const probe = Promise.resolve().then(() => onFrames(framesOf()));
  function Species(start: (resolve: () => void, reject: () => void) => void): Promise<unknown> {
    start(nothing, nothing);
    return target;
  }
  Object.defineProperty(probe, "constructor", { value: { [Symbol.species]: Species } });
  void probe.then(nothing);
}

/** Of an attempt: by the number of each step, and under `HANDLER`. */
type Found = Map<number, { frames: RawFrame[]; target: Promise<unknown> }>;
const HANDLER = 0;
const MOST_STEPS = 20;

/** What each attempt was last found to await. */
const lastFound = new WeakMap<Attempt, Found>();

/** For each of the attempts and steps that awaits one of `targets`, the longest stack by which it does. */
async function awaitingAmong(
  targets: readonly Promise<unknown>[],
  attempts: readonly Attempt[],
  isUsers: (frame: RawFrame) => boolean,
): Promise<void> {
  const bySlot = new Map<number | undefined, Found>();
  for (const attempt of attempts) {
    const found: Found = new Map();
    bySlot.set(attempt.slot, found);
    lastFound.set(attempt, found);
  }
  for (const target of targets) {
    awaitersOf(target, (frames) => {
      const { slot, step = HANDLER } = slotOf(frames) ?? {};
      const found = bySlot.get(slot);
      if (!found || frames.length <= (found.get(step)?.frames.length ?? 0)) return;
      // A step that returns a promise without awaiting it has no frame of the user's, and is found all the same.
      if (step !== HANDLER || frames.some(isUsers)) found.set(step, { frames, target });
    });
  }
  await new Promise(setImmediate);
}

/**
 * A search of the heap blocks this worker for 0.2 s, or seconds if it is large. One serves all the running attempts,
 * of which hundreds may time out together, and a handler that has not moved needs no second. Undefined if it is
 * spared.
 */
async function scan(
  attempt: Attempt,
  running: readonly Attempt[],
  isUsers: (frame: RawFrame) => boolean,
  sparing: boolean,
): Promise<Found | undefined> {
  const last = [...(lastFound.get(attempt)?.values() ?? [])].map(({ target }) => target);
  if (last.length > 0) await awaitingAmong(last, [attempt], isUsers);
  const still = lastFound.get(attempt);
  const wanted = attempt.steps?.size ? [...attempt.steps.keys()].slice(0, MOST_STEPS) : [HANDLER];
  if (wanted.every((step) => still?.has(step))) return still;
  if (sparing && process.memoryUsage().heapUsed > LARGE_HEAP_BYTES) return undefined;
  await awaitingAmong(allPromises(), running, isUsers);
  return lastFound.get(attempt);
}

/** Where each of these functions starts. */
function definitionsOf(functions: readonly unknown[], name: string): RawFrame[][] {
  if (functions.length === 0) return [];
  return withInspector((session, idOf) => {
    const urls = new Map<string, string>();
    session.on("Debugger.scriptParsed", ({ params }) => urls.set(params.scriptId, params.url));
    ask(session, "Debugger.enable");
    return functions.map((each) => {
      const { internalProperties = [] } = ask<Runtime.GetPropertiesReturnType>(
        session,
        "Runtime.getProperties",
        { objectId: idOf(each) },
      );
      const place = internalProperties.find(({ name }) => name === "[[FunctionLocation]]")?.value?.value as
        Debugger.Location | undefined;
      if (!place) return [];
      const file = urls.get(place.scriptId) ?? "";
      return [{ function: name, file, line: place.lineNumber + 1, column: (place.columnNumber ?? 0) + 1 }];
    });
  });
}

/** Where each running step waits, or else where its function starts. */
function stacksOfSteps(
  attempt: Attempt,
  found: Found | undefined,
  isUsers: (frame: RawFrame) => boolean,
): NonNullable<RawStack["steps"]> {
  const steps = [...(attempt.steps ?? [])]
    .slice(0, MOST_STEPS)
    .map(([number, step]) => ({ ...step, frames: found?.get(number)?.frames ?? [] }));
  const unplaced = steps.filter(({ frames }) => !frames.some(isUsers));
  const starts = definitionsOf(
    unplaced.map(({ code }) => code),
    "",
  );
  unplaced.forEach((step, at) => (step.frames = step.frames.concat(starts[at] ?? [])));
  return steps.map(({ name, frames }) => ({ name, frames }));
}

/** Where a handler waits, found while the event loop turns. */
export async function awaitingStack(
  attempt: Attempt,
  running: readonly Attempt[],
  handler: unknown,
  { bundleUrl, sparing = false }: { bundleUrl: string; sparing?: boolean },
): Promise<RawStack> {
  const isUsers = (frame: RawFrame): boolean => frame.file === bundleUrl;
  const [sleepSite] = attempt.sleepSites;
  const sleeping = sleepSite ? framesOf(sleepSite) : [];
  if (!attempt.steps?.size && sleeping.some(isUsers)) return { mode: "awaiting", frames: sleeping };

  const found = await scan(attempt, running, isUsers, sparing);
  const frames = found?.get(HANDLER)?.frames ?? [];
  const steps = stacksOfSteps(attempt, found, isUsers);
  if (steps[0]) return { mode: "awaiting", frames: steps[0].frames.concat(frames), steps };
  if (frames.length > 0) return { mode: "awaiting", frames };
  const why = found
    ? "No line is awaiting"
    : "A search of this worker's large heap for the awaiting line would hold up its other jobs";
  if (attempt.querySite) {
    const note = `${why}, so this is where the handler last called ctx.sql.`;
    return { mode: "awaiting", frames: framesOf(attempt.querySite), note };
  }
  const cause =
    " It returned a promise without awaiting it, or it awaited one that nothing can resolve any more.";
  const note = `${why}, so this is where the handler starts.${found ? cause : ""}`;
  return { mode: "awaiting", frames: definitionsOf([handler], "run")[0] ?? [], note };
}
