import { closeSync, existsSync, openSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../runtime/write-whole";
import { urlFile } from "./find-url";

/** The files of one local database. */
export interface Cluster {
  folder: string;
  /** PostgreSQL's data. A database has this or `pglite`, and keeps to whichever it began with. */
  data: string;
  pglite: string;
  log: string;
}

export interface RunningServer {
  pid: number;
  ready: boolean;
}

export const SUPERUSER = "signalbox";

export function clusterIn(folder: string): Cluster {
  return {
    folder,
    data: join(folder, "data"),
    pglite: join(folder, "pglite"),
    log: join(folder, "postgres.log"),
  };
}

export const isPglite = ({ pglite }: Cluster): boolean => existsSync(pglite);
export const hasData = (cluster: Cluster): boolean => existsSync(cluster.data) || isPglite(cluster);

export function writeUrl({ folder }: Cluster, password: string, port: number): string {
  const url = `postgres://${SUPERUSER}:${password}@127.0.0.1:${port}/postgres`;
  writeWhole(urlFile(folder), `${url}\n`, { mode: 0o600, flush: true });
  return url;
}

/** Starts the log afresh, keeping the previous one beside it, and lends its file descriptor. */
export function withNewLog<T>({ log }: Cluster, use: (descriptor: number) => T): T {
  closeSync(openSync(log, "a", 0o600));
  renameSync(log, `${log}.old`);
  const descriptor = openSync(log, "a", 0o600);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Why a program gave up, in its own words. */
export function complaintIn({ log }: Cluster): string {
  const lines = readFileSync(log, "utf8").trim().split("\n");
  const line = lines.find((text) => /FATAL:|PANIC:|error:/.test(text)) ?? lines.at(-1) ?? "";
  return line.replace(/^.*?(FATAL|PANIC|error): +/, "") || "it gave no reason";
}
