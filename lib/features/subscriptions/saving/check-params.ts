import { createContext, Script } from "node:vm";
import * as z from "zod";
import type { Queryable } from "../../../../db/connection";
import { toPayloadSchema, walkSchema, type JsonSchema } from "../../../model/config/payload-schema";
import { messageOf, SignalboxError } from "../../../model/errors";
import { checkPayload } from "../../../model/jobs/check-payload";
import type { AnyTask } from "../../../model/jobs/task";
import { formatPath } from "../../../model/text/format-path";
import { toJsonText } from "../../../model/text/json-text";
import { readTraits } from "../../reports";
import { dueNow, resolveParams } from "../../reports/model/relative";
import type { Change } from "./stored-subscription";

/** Says what is wrong with params, given as JSON text, if anything. */
export type ParamsCheck = (params: string) => string | undefined;

const MAX_PROBLEMS = 5;
const PATTERN_MS = 250;

const call = new Script("work()");
let context: object | undefined;

/** A task's pattern may backtrack for hours, and must not stall the console. Only `vm` can interrupt it. */
function withinTime<T>(work: () => T): T {
  context ??= createContext();
  return call.runInContext(Object.assign(context, { work }), { timeout: PATTERN_MS }) as T;
}

/** Of a union, the faults of the one branch that comes nearest, which say more than "Invalid input". */
function problemsOf(issues: readonly z.core.$ZodIssue[], base: PropertyKey[] = []): string[] {
  return issues.flatMap((issue) => {
    const path = [...base, ...issue.path];
    if (issue.code === "invalid_union" && issue.errors.length > 0) {
      const distance = (faults: z.core.$ZodIssue[]): number =>
        faults.length +
        100 * faults.filter((each) => each.code === "invalid_value" || !each.path.length).length;
      return problemsOf(issue.errors.toSorted((a, b) => distance(a) - distance(b))[0] ?? [], path);
    }
    const message = issue.message.replace(/^Invalid (input|option): /, "").slice(0, 300);
    return `${path.length ? `${formatPath(path).slice(0, 200)}: ` : ""}${message}`;
  });
}

/** A check against a task's published schema. What it cannot judge passes, and is left to the task's own schema. */
export function paramsCheck(task: string, published: JsonSchema | undefined): ParamsCheck {
  const relaxed = structuredClone(published ?? {});
  let hasPattern = false;
  walkSchema(relaxed, (node) => {
    // In JSON Schema a format is only a note, and libraries read them differently.
    delete node.format;
    hasPattern ||= "pattern" in node || "patternProperties" in node;
  });
  let schema: z.ZodType | undefined;
  let usable = published !== undefined;

  function issuesOf(params: unknown): z.core.$ZodIssue[] | undefined {
    schema ??= z.fromJSONSchema(relaxed, { registry: z.registry() });
    const error: z.core.$ZodErrorMap = ({ input }) => (input === undefined ? "is missing" : undefined);
    return schema.safeParse(params, { error }).error?.issues;
  }

  return (text) => {
    if (!usable && !text.includes("$relative")) return undefined;
    const params: unknown = JSON.parse(text);
    try {
      resolveParams(params, dueNow());
    } catch (error) {
      return messageOf(error).replace(/^params\./, "");
    }
    if (!usable) return undefined;
    try {
      const issues = hasPattern ? withinTime(() => issuesOf(params)) : issuesOf(params);
      if (!issues) return undefined;
      const problems = problemsOf(issues);
      const more = problems.length > MAX_PROBLEMS ? `. And ${problems.length - MAX_PROBLEMS} more` : "";
      return `task ${task} would refuse these. ${problems.slice(0, MAX_PROBLEMS).join(". ")}${more}`;
    } catch {
      usable = false;
      return undefined;
    }
  };
}

/** Only a new task or new params do, so that a subscription which a deploy has outdated can still be paused or readdressed. */
export function needsParamsCheck({ stored, settings }: Change): boolean {
  return (
    settings.task !== stored?.task ||
    settings.params !== stored.params ||
    !settings.forEach !== !stored.forEach
  );
}

/** For a subscription whose rows may give the params that it lacks. */
export function withNoneRequired(schema: JsonSchema | undefined): JsonSchema | undefined {
  const relaxed = structuredClone(schema);
  walkSchema(relaxed, (node) => void delete node.required);
  return relaxed;
}

/** Throws if the task would refuse a change's params: by the schema of `given`, or else by the one that nodes have published. */
export async function refuseUnfitParams(tx: Queryable, change: Change, given?: AnyTask): Promise<void> {
  if (!needsParamsCheck(change)) return;
  const { task, params, forEach } = change.settings;
  if (given && !forEach) {
    if (given.payload)
      await checkPayload(given.payload, resolveParams(JSON.parse(params), dueNow()), "params");
    return;
  }
  const schema = given ? toPayloadSchema(given.payload) : (await readTraits(tx, task)).schema;
  const fault = paramsCheck(task, forEach ? withNoneRequired(schema) : schema)(params);
  if (fault) throw new SignalboxError("invalid", `params: ${fault}`);
}

/** Why the task of a new or changed `forEach` would refuse its params, if it would. */
export function listParamsFault(
  { stored, settings: { forEach } }: Change,
  checkOf: (task: string) => ParamsCheck,
): string | undefined {
  if (!forEach || JSON.stringify(forEach) === JSON.stringify(stored?.forEach)) return undefined;
  return checkOf(forEach.task)(toJsonText(forEach.params ?? {}, "forEach.params", true));
}

export async function refuseUnfitList(tx: Queryable, change: Change): Promise<void> {
  const { forEach } = change.settings;
  if (!forEach) return;
  const { schema } = await readTraits(tx, forEach.task);
  const fault = listParamsFault(change, (task) => paramsCheck(task, schema));
  if (fault) throw new SignalboxError("invalid", `forEach.params: ${fault}`);
}
