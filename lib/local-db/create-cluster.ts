import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SignalboxError } from "../model/errors";
import { freePort } from "../runtime/ports";
import { accountFor, handOver, launch } from "./account";
import { complaintIn, SUPERUSER, withNewLog, writeUrl, type Cluster } from "./cluster";
import { findPrograms } from "./programs";

// The first that the system has. Under plain C, a search ignores the case of ASCII letters only.
const LOCALES = ["C.UTF-8", "en_US.UTF-8", "C"];

const newPassword = (): string => randomBytes(24).toString("hex");

/** PGlite makes its data when it first starts. */
export async function createPglite(cluster: Cluster): Promise<void> {
  writeUrl(cluster, newPassword(), await freePort());
  mkdirSync(cluster.pglite);
}

/** Runs `initdb` in a draft folder and moves the result into place, so a kill leaves no half-made data. */
export async function createCluster(cluster: Cluster, { durable }: { durable: boolean }): Promise<void> {
  const account = accountFor(cluster.data);
  const program = join(findPrograms(account), "initdb");
  for (const name of readdirSync(cluster.folder).filter((entry) => entry.startsWith("draft-"))) {
    rmSync(join(cluster.folder, name), { recursive: true, force: true, maxRetries: 10 });
  }
  const draft = mkdtempSync(join(cluster.folder, "draft-"));
  try {
    const password = newPassword();
    writeFileSync(join(draft, "password"), password, { mode: 0o600 });
    handOver(draft, account);
    for (const locale of LOCALES) {
      const args = (folder: string): string[] => [
        `--pgdata=${folder}/data`,
        `--pwfile=${folder}/password`,
        `--username=${SUPERUSER}`,
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        `--locale=${locale}`,
        "--lc-messages=C",
        ...(durable ? [] : ["--no-sync"]),
      ];
      const initdb = withNewLog(cluster, (output) =>
        launch({ program, account, folder: draft, args, output }),
      );
      const [code] = await once(initdb, "exit");
      if (code === 0) {
        writeUrl(cluster, password, await freePort());
        return renameSync(join(draft, "data"), cluster.data);
      }
      if (!/locale/.test(complaintIn(cluster))) break;
    }
    throw new SignalboxError(
      "unavailable",
      `Cannot create the local database: ${complaintIn(cluster)}. See ${cluster.log}`,
    );
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
