/** Starts the name of each task that a feature declares for itself. No config can use it. */
export const BUILT_IN_PREFIX = "signalbox.";

export function isBuiltInTask(name: string): boolean {
  return name.startsWith(BUILT_IN_PREFIX);
}
