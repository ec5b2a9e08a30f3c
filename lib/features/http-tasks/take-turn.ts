import { createHash } from "node:crypto";
import * as z from "zod";
import type { RunningAttempt } from "../../engine/worker/context";
import { formatDuration } from "../../model/duration";
import type { Callback, HttpOptions, JobContext } from "../../model/jobs/task";
import { HIDDEN_PATH } from "../../model/masking/mask-url";
import { validate } from "../../model/validate";
import { callService } from "./call-service";
import { asTaskError, taskError } from "./errors";
import { httpSchema, type HttpSettings } from "./model";
import { toResult, type Result } from "./result";
import { readSecret, readUrl } from "./variables";

/** What a request is made from. */
export interface Outgoing {
  /** JSON text. */
  payload: string;
  /** Tells this job from one with the same id in another database. */
  origin: string;
  callback: Callback;
}

/** What a turn needs beyond `ctx`. A worker has it from the database, and a test from its arguments. */
export interface TurnSource {
  attempt: Pick<RunningAttempt, "remote" | "exactResult">;
  begin(): Promise<Outgoing>;
  /** How the wait for a callback has just ended, if it has: with this JSON text, or with none in time. */
  readWait(): Promise<{ data: string | undefined } | undefined>;
}

/** How a service says, by callback, that the work has failed. */
const failureSchema = z.object({ "signalbox-error": z.string(), permanent: z.boolean().catch(false) });

function complete(result: Result | undefined, { attempt }: TurnSource): unknown {
  attempt.exactResult = result;
  return result?.value;
}

function resultOfCallback(data: string | undefined, { callbackTimeout }: HttpSettings): Result {
  if (data === undefined) {
    const message = `The service answered 202, and did not call back within ${formatDuration(callbackTimeout)}`;
    throw taskError(message, { cause: "callback-timeout" });
  }
  const result = toResult(data);
  const failure = failureSchema.safeParse(result.value).data;
  if (!failure) return result;
  const message = `The service called back with an error: ${failure["signalbox-error"]}`;
  throw taskError(message, { cause: "callback-error", permanent: failure.permanent });
}

/** The service's own words may repeat what it was sent. */
function withoutSecrets(message: string, url: URL, secrets: readonly string[]): string {
  const masked = secrets.reduce((text, secret) => text.replaceAll(secret, "…"), message);
  return url.pathname === "/" ? masked : masked.replaceAll(url.pathname, HIDDEN_PATH);
}

async function ask(settings: HttpSettings, ctx: JobContext, source: TurnSource): Promise<unknown> {
  const [url, secret] = [readUrl(settings.url), readSecret(settings.secret)];
  const { host } = new URL(url);
  const { job } = ctx;
  const { callback, payload, origin } = await source.begin();
  // A job may go on as another task, or have its payload replaced. Neither is a repeat.
  const hash = createHash("sha256").update(JSON.stringify([job.id, origin, job.task, payload]));
  const headers = {
    accept: "application/json",
    "signalbox-callback": callback.url,
    "signalbox-job": job.id,
    "signalbox-task": encodeURIComponent(job.task),
    "signalbox-attempt": String(job.attempt),
  };
  const waitsFor = (note: string): void => void (source.attempt.remote = { host, note });
  try {
    waitsFor(`The service at ${host} has not answered.`);
    const reply = await callService({
      url,
      secret,
      id: `msg_${hash.digest("hex").slice(0, 32)}`,
      payload,
      headers,
      signal: ctx.signal,
      onStatus: () => waitsFor(`The reply from ${host} has begun, but has not ended.`),
    });
    return reply === "accepted"
      ? ctx.waitFor(callback, { timeout: settings.callbackTimeout })
      : complete(reply, source);
  } catch (error) {
    const secrets = [secret.slice("whsec_".length), callback.token];
    throw asTaskError(
      error,
      (message) => `The call to ${host} failed. ${withoutSecrets(message, new URL(url), secrets)}`,
    );
  } finally {
    source.attempt.remote = undefined;
  }
}

/** Stands in for the handler of a task with `http`. */
export async function takeTurn(http: HttpOptions, ctx: JobContext, source: TurnSource): Promise<unknown> {
  const settings = validate(httpSchema, http, "http");
  try {
    const wait = await source.readWait();
    return wait ? complete(resultOfCallback(wait.data, settings), source) : await ask(settings, ctx, source);
  } catch (error) {
    throw asTaskError(error);
  }
}
