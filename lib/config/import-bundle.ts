import { pathToFileURL } from "node:url";
import { parseConfig, type Config } from "../model/config";
import { SignalboxError } from "../model/errors";

/** Runs the user's code in this process, and returns their config, checked. */
export async function importBundle(bundlePath: string): Promise<Config> {
  const exports = (await import(pathToFileURL(bundlePath).href)) as { default?: unknown };
  if (exports.default === undefined) {
    throw new SignalboxError("invalid", "it has no default export. Add: export default defineConfig({ … })");
  }
  return parseConfig(exports.default);
}
