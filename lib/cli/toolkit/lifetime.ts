import { constants } from "node:os";
import type { Service } from "../../runtime/service";
import { say } from "./output";

/** What a command has started. However the command ends, all of it is stopped, the last started first. */
export interface Lifetime {
  /** Aborted by the first SIGINT, SIGTERM or SIGHUP, or by `fail`. */
  signal: AbortSignal;
  /** Takes charge of a service, and ends the command here if a stop was asked for while it started. */
  own<T extends Service>(starting: Promise<T> | T): Promise<T>;
  /** Ends a command that runs until it is stopped, as a signal would, but with this error. */
  fail(error: Error): void;
}

// Ctrl-C reaches both npm and us, and npm then passes its own on: that echo is not a second signal.
const ECHO_MS = process.env.npm_lifecycle_event ? 1000 : 0;

function abortOnSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      if (!controller.signal.aborted) {
        firstAt = performance.now();
        say("Stopping. Press Ctrl-C again to stop at once.");
        controller.abort(name);
      } else if (name !== "SIGHUP" && performance.now() - firstAt >= ECHO_MS) {
        say("Stopped at once. Jobs that were running start again when this node's lease has ended.");
        process.exit(exitCodeOf(name));
      }
    });
  }
  return controller.signal;
}

function exitCodeOf(name: NodeJS.Signals): number {
  return 128 + constants.signals[name];
}

async function live(work: (lifetime: Lifetime) => Promise<void>, interruption: AbortSignal): Promise<void> {
  const ending = new AbortController();
  interruption.addEventListener("abort", () => ending.abort(interruption.reason));
  const { signal } = ending;
  const services: Service[] = [];
  const faults: unknown[] = [];
  async function own<T extends Service>(starting: Promise<T> | T): Promise<T> {
    const service = await starting;
    services.push(service);
    signal.throwIfAborted();
    return service;
  }
  function fail(error: Error): void {
    if (signal.aborted) return;
    faults.push(error);
    say(`Stopping. ${error.message}`);
    ending.abort(error);
  }
  // What fails after a stop was asked for has merely been interrupted.
  await work({ signal, own, fail }).catch((error: unknown) => signal.aborted || faults.push(error));
  for (const service of services.reverse())
    await service.stop().catch((error: unknown) => faults.push(error));
  if (faults.length) throw faults[0];
}

/** For a command that does its work and ends. Interrupted, it has failed. */
export async function runToEnd(work: (lifetime: Lifetime) => Promise<void>): Promise<void> {
  const signal = abortOnSignal();
  await live(work, signal);
  if (signal.aborted) process.exitCode = exitCodeOf(signal.reason as NodeJS.Signals);
}

/** For a command that starts services and keeps them until a signal. */
export function runUntilStopped(boot: (lifetime: Lifetime) => Promise<void>): Promise<void> {
  return live(async (lifetime) => {
    const stopAsked = new Promise((resolve) => lifetime.signal.addEventListener("abort", resolve));
    await boot(lifetime);
    await stopAsked;
  }, abortOnSignal());
}
