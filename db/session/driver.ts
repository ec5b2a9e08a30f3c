import { createRequire } from "node:module";
import type postgres from "postgres";

type Driver = typeof postgres;

let driver: Driver | undefined;

/** postgres.js, loaded for the first pool. It would add a sixth to a worker whose jobs make no query. */
export function getDriver(): Driver {
  return (driver ??= (createRequire(import.meta.url)("postgres") as { default: Driver }).default);
}

/** For code that an application may bundle, since a bundler follows only an import. */
export function provideDriver(imported: Driver): void {
  driver ??= imported;
}

export async function importDriver(): Promise<void> {
  provideDriver((await import("postgres")).default);
}

/** Call it at the start of a process. Node 21, and 22 before 22.12, cannot require an ES module. */
export async function prepareDriver(): Promise<void> {
  if (!process.features.require_module) await importDriver();
}
