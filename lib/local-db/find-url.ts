// The client imports this file, so it stays free of everything that starts a server.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

export const CONFIG_NAMES = ["ts", "mts", "js", "mjs"].map((ending) => `signalbox.config.${ending}`);

/** The nearest folder at or above `from` with a config or a package.json, else `from` itself. */
export function projectFolder(from: string = process.cwd()): string {
  for (let folder = resolve(from); ; folder = dirname(folder)) {
    if ([...CONFIG_NAMES, "package.json"].some((name) => existsSync(join(folder, name)))) return folder;
    if (dirname(folder) === folder) return resolve(from);
  }
}

/** Where the project's local database lives. The demo has one of its own. */
export function localDatabaseFolder(name: "database" | "demo" = "database", from?: string): string {
  return join(projectFolder(from), ".signalbox", name);
}

export function urlFile(folder: string): string {
  return join(folder, "url");
}

export function readLocalUrl(folder: string): string | undefined {
  return existsSync(urlFile(folder)) ? readFileSync(urlFile(folder), "utf8").trim() : undefined;
}

/** `DATABASE_URL`, else the project's local database if one has ever been started. It may be stopped now. */
export function findDatabaseUrl(from?: string): string | undefined {
  return process.env.DATABASE_URL || readLocalUrl(localDatabaseFolder("database", from));
}
