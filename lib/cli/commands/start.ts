import { checkAddress, runConsole } from "../serve/run-console";
import { runProject, type ProjectFlags } from "../serve/run-project";
import type { AddressFlags } from "../toolkit/flags";
import { runUntilStopped } from "../toolkit/lifetime";

export function start(flags: ProjectFlags & AddressFlags): Promise<void> {
  return runUntilStopped(async (lifetime) => {
    await checkAddress(flags);
    // The node goes first, so that a healthy console means a published catalogue and installed rules.
    const project = await runProject(flags, lifetime);
    await runConsole({ ...project, host: flags.host, port: flags.port, basePath: flags.basePath }, lifetime);
  });
}
