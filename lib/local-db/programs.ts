import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { SignalboxError } from "../model/errors";
import { installLine } from "../runtime/install-line";
import type { Account } from "./account";

// The first that can detach a partition concurrently.
const OLDEST_VERSION = 14;

/** Installers that keep the programs off PATH: a folder, and the names in it that have a `bin`. */
const INSTALLS: [string, RegExp][] = [
  ["/usr/lib/postgresql", /^\d/], // Debian, Ubuntu
  ["/usr", /^pgsql-/], // Red Hat
  ["/opt/homebrew/opt", /^postgresql/],
  ["/usr/local/opt", /^postgresql/],
  ["/home/linuxbrew/.linuxbrew/opt", /^postgresql/],
  ["/Applications/Postgres.app/Contents/Versions", /^\d/],
];

export class MissingPrograms extends SignalboxError {}

function candidates(): string[] {
  const { SIGNALBOX_PG_BIN, PATH = "", CONDA_PREFIX } = process.env;
  if (SIGNALBOX_PG_BIN) return [resolve(SIGNALBOX_PG_BIN)];
  const installed = INSTALLS.flatMap(([parent, pattern]) =>
    (existsSync(parent) ? readdirSync(parent) : [])
      .filter((name) => pattern.test(name))
      .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
      .map((name) => join(parent, name, "bin")),
  );
  const onPath = PATH.split(delimiter).filter(Boolean);
  return [...onPath, ...(CONDA_PREFIX ? [join(CONDA_PREFIX, "bin")] : []), ...installed].map((path) =>
    resolve(path),
  );
}

function versionIn(folder: string, account: Account): number | undefined {
  const { stdout } = spawnSync(join(folder, "postgres"), ["--version"], {
    ...account,
    cwd: "/",
    encoding: "utf8",
  });
  return Number(/\(PostgreSQL\) (\d+)/.exec(stdout ?? "")?.[1]) || undefined;
}

/** The folder with `initdb` and `postgres`. Existing data needs the major version that wrote it. */
export function findPrograms(account: Account, dataVersion?: number): string {
  const unfit: string[] = [];
  for (const folder of new Set(candidates())) {
    if (!["initdb", "postgres"].every((name) => existsSync(join(folder, name)))) continue;
    const version = versionIn(folder, account);
    if (version && (dataVersion ? version === dataVersion : version >= OLDEST_VERSION)) return folder;
    const whom = account ? ` as user ${account.uid}` : "";
    unfit.push(version ? `${folder} has version ${version}` : `${folder} does not run${whom}`);
  }
  const needed = dataVersion
    ? `${dataVersion}, which wrote the local database,`
    : `${OLDEST_VERSION} or later`;
  const where = process.env.SIGNALBOX_PG_BIN ? "in SIGNALBOX_PG_BIN" : "installed";
  const found = unfit.length ? ` (${unfit.join("; ")})` : "";
  const line = installLine({
    apt: `postgresql${dataVersion ? `-${dataVersion}` : ""}`,
    dnf: "postgresql-server",
    apk: `postgresql${dataVersion ?? ""}`,
    pacman: "postgresql",
    brew: `postgresql@${dataVersion ?? 17}`,
  });
  throw new MissingPrograms(
    "unavailable",
    `PostgreSQL ${needed} is not ${where}${found}. Install it with: ${line}`,
  );
}
