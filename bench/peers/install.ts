import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The newest releases. They need Node 22 or later. */
export const PEER_VERSIONS = {
  "graphile-worker": "0.18.0",
  "pg-boss": "12.40.0",
  "@dbos-inc/dbos-sdk": "5.3.0",
};

const folder = join(tmpdir(), `signalbox-peers-${Object.values(PEER_VERSIONS).join("-")}`);

/** Loads a peer from a folder outside the project, where it is installed on first use. */
export function loadPeer<Exports>(name: keyof typeof PEER_VERSIONS): Exports {
  if (parseInt(process.versions.node) < 22) throw new Error(`${name} needs Node 22 or later.`);
  if (!existsSync(join(folder, "node_modules", ".package-lock.json"))) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, "package.json"),
      JSON.stringify({ private: true, dependencies: PEER_VERSIONS }),
    );
    execFileSync("npm", ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"]);
  }
  return createRequire(join(folder, "package.json"))(name) as Exports;
}
