import { tryPort } from "../../runtime/ports";
import type { AddressFlags } from "../toolkit/flags";
import type { Lifetime } from "../toolkit/lifetime";
import { say } from "../toolkit/output";
import { listenError } from "./listen";
import { serveConsole, type ConsoleOptions, type RunningConsole } from "./serve-console";

/** Call it first: a start that is bound to fail must not create a database or claim a job. */
export async function checkAddress({ host, port }: AddressFlags): Promise<void> {
  await tryPort(host, port).catch((error: unknown) => {
    throw listenError(error, host, port);
  });
}

export async function runConsole(options: ConsoleOptions, lifetime: Lifetime): Promise<RunningConsole> {
  const running = await lifetime.own(serveConsole({ ...options, onTooOld: lifetime.fail }));
  const { url, signIn } = running;
  say(`Console: ${url}\nSign in: ${signIn}`, { url });
  return running;
}
