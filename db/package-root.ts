import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder that Signalbox is installed in, whether this code runs from source or from dist/. */
export function packageRoot(): string {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, "db", "migrations"))) {
    if (dirname(folder) === folder)
      throw new Error("Signalbox's db/migrations folder is missing. Install it again.");
    folder = dirname(folder);
  }
  return folder;
}

export function packageManifest(): { version: string; description: string; license: string } {
  return JSON.parse(readFileSync(join(packageRoot(), "package.json"), "utf8"));
}
