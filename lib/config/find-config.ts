import { existsSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_NAMES, projectFolder } from "../local-db/find-url";

export const DEFAULT_CONFIG = "signalbox.config.ts";

/** The project's config, under any of the names that it may have. */
export function findConfig(): string | undefined {
  const folder = projectFolder();
  return CONFIG_NAMES.map((name) => join(folder, name)).find((path) => existsSync(path));
}

/** For a command that needs a config. If there is none, loading this path says so. */
export function configPath(flags: { config?: string }): string {
  return flags.config ?? findConfig() ?? DEFAULT_CONFIG;
}
