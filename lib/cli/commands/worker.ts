import { runProject, type ProjectFlags } from "../serve/run-project";
import { runUntilStopped } from "../toolkit/lifetime";

export function worker(flags: ProjectFlags): Promise<void> {
  return runUntilStopped(async (lifetime) => void (await runProject(flags, lifetime)));
}
