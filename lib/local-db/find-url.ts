// The client imports this file, so it stays free of everything that starts a server.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { SignalboxError } from "../model/errors";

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

/** There a private database would take the jobs, or stand idle, while the real one's jobs wait. */
export function refuseLocalInProduction(remedy: string): void {
  // Bundlers replace `process.env.NODE_ENV` by its value at the time of the build.
  const { NODE_ENV: mode } = process.env;
  if (mode !== "production") return;
  throw new SignalboxError(
    "invalid",
    `DATABASE_URL is not set, and under NODE_ENV=production Signalbox uses no local database. ${remedy}`,
  );
}

/** `DATABASE_URL`, else the project's local database if one has ever been started. It may be stopped now. */
export function findDatabaseUrl(from?: string): string | undefined {
  if (process.env.DATABASE_URL) return process.env.DATABASE_URL;
  refuseLocalInProduction("Set it, or pass databaseUrl.");
  return readLocalUrl(localDatabaseFolder("database", from));
}
