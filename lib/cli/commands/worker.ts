import { runUntilStopped } from "../lifetime";
import { runProject, type ProjectFlags } from "../run-project";

export function worker(flags: ProjectFlags): Promise<void> {
  return runUntilStopped(async (lifetime) => void (await runProject(flags, lifetime)));
}
