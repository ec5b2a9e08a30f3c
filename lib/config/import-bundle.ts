import { pathToFileURL } from "node:url";
import { SignalboxError } from "../model/errors";

/** Runs the user's code in this process, and returns their config, unchecked. */
export async function importBundle(bundlePath: string): Promise<unknown> {
  const exports = (await import(pathToFileURL(bundlePath).href)) as { default?: unknown };
  if (exports.default === undefined) {
    throw new SignalboxError("invalid", "it has no default export. Add: export default defineConfig({ … })");
  }
  return exports.default;
}
