import { consoleUrl } from "../../model/api/url";
import type { JobError, Stack } from "../../model/jobs/evidence";
import { compact } from "../../model/lists";
import { maskError } from "../../model/masking/mask-error";
import { maskStep } from "../../model/masking/mask-step";
import { toStorable } from "../../model/text/storable-text";
import { cutShort, listed } from "../../model/text/words";
import { type BlamedCode, type Fact, type Subject } from "./model/api";

/** "Rule Notify owner" */
export function named({ type, name }: Subject): string {
  return `${type.charAt(0).toUpperCase()}${type.slice(1)} ${name}`;
}

export function jobHref(id: string): string {
  return consoleUrl("/jobs/:id", { params: { id } });
}

const FRAME = /^\s+at (?:async )?(?:(.+?) \()?(?:file:\/\/)?(\/.+?):(\d+):(\d+)\)?$/;

/** A failed attempt. */
export interface Failure {
  jobId: string;
  error: JobError;
  stack: Stack | null;
  at: Date;
  /** Its job's, so that the values are left out where the error repeats them. */
  payload?: unknown;
}

export function codeInStack(jobId: string, { mode, frames, source, takenAt }: Stack): BlamedCode | undefined {
  const found = frames.find(({ user }) => user);
  if (!found) return undefined;
  const { user: _user, ...frame } = found;
  return { jobId, activity: mode, frame, source, takenAt };
}

/** The demo's tasks stand for the user's code, though they are installed with Signalbox. */
function isInPackage(file: string): boolean {
  return file.includes("/node_modules/") && !file.includes("/node_modules/signalbox/lib/demo/");
}

/** The innermost line of the user's code: where the stack was taken for a timeout, and else where it threw. */
export function blamedCode({ jobId, error, stack, at }: Failure): BlamedCode | undefined {
  const taken = stack && codeInStack(jobId, stack);
  if (taken) return taken;
  const frame = framesOf(error).find(({ file }) => !isInPackage(file));
  return frame && { jobId, activity: "unknown", frame, source: null, takenAt: at.toISOString() };
}

/** The frames in an error's own stack that name a file, innermost first. */
export function framesOf(error: JobError | null): BlamedCode["frame"][] {
  return (error?.stack?.split("\n") ?? []).flatMap((text) => {
    const [, name = "<anonymous>", file, line, column] = FRAME.exec(text) ?? [];
    return file ? { function: name, file, line: Number(line), column: Number(column) } : [];
  });
}

/** "rules/notify.ts:14". An error's own stack has the whole path. */
export function placeOf({ frame: { file, line } }: BlamedCode): string {
  return `${file.startsWith("/") ? file.split("/").slice(-2).join("/") : file}:${line}`;
}

/** The step that failed, without the user's data. */
export function failedStep({ error, payload }: Pick<Failure, "error" | "payload">): string | undefined {
  return error.step && maskStep(error.step, payload);
}

/** ` in step "charge"`, or nothing. */
export function inSteps(...names: (string | undefined)[]): string {
  const quoted = compact(names).map((name) => `"${name}"`);
  return quoted.length > 0 ? ` in ${quoted.length > 1 ? "steps" : "step"} ${listed(quoted)}` : "";
}

export function stepFacts(...names: (string | undefined)[]): Fact[] {
  const steps = compact(names);
  return steps.length > 0
    ? [{ label: steps.length > 1 ? "Steps" : "Step", value: steps.join(", "), format: "code" }]
    : [];
}

/** The first line of an error's message, without the user's data. It may quote its step's name. */
export function messageLine({ error, payload }: Pick<Failure, "error" | "payload">): string {
  const { message, step } = error;
  const text = step ? message.replaceAll(step, () => failedStep({ error, payload }) ?? "…") : message;
  return maskError(text, payload).split("\n")[0] ?? "";
}

/** "TypeError: x is not a function": its first line, cut short, and without the user's data. */
export function errorLine(failure: Failure): string {
  return toStorable(cutShort(`${failure.error.name}: ${messageLine(failure)}`, 200));
}

/** `with "TypeError: x is not a function" in step "notify" at rules/notify.ts:14` */
export function describeFailure(failure: Failure): string {
  const code = blamedCode(failure);
  return `with "${errorLine(failure)}"${inSteps(failedStep(failure))}${code ? ` at ${placeOf(code)}` : ""}`;
}
