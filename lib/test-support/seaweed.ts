import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import type { S3Settings } from "../destinations/s3/model/settings";
import { freePort } from "../runtime/ports";
import type { Service } from "../runtime/service";
import { createProject } from "./project";
import aws4 from "aws4";
import { until } from "./until";

export interface Seaweed extends Service {
  /** With keys that may read and write the bucket `reports`. The keys `writer` may only write there. */
  settings: S3Settings;
  /** A request of an admin. */
  fetch(path: string, init?: { method: string; body?: string }): Promise<Response>;
}

const SECRET = "a-key-that-only-these-tests-use";
const RIGHTS = {
  admin: ["Admin", "Read", "Write", "List"],
  reports: ["Read:reports", "Write:reports"],
  writer: ["Write:reports"],
};
const PORTS = ["master", "volume", "filer", "s3"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);

function findWeed(): string {
  const weed = process.env.SIGNALBOX_TEST_WEED || "weed";
  try {
    execFileSync(weed, ["version"], { stdio: "ignore" });
    return weed;
  } catch {
    throw new Error(
      `The tests of S3 need SeaweedFS, and "${weed}" cannot be run. Install it, as with ` +
        "`micromamba create -n seaweed -c conda-forge seaweedfs`, and put weed on PATH or its path in SIGNALBOX_TEST_WEED.",
    );
  }
}

/** A real S3 server that checks signatures, on loopback and with no telemetry. */
export async function startSeaweed(): Promise<Seaweed> {
  const weed = findWeed();
  const identities = Object.entries(RIGHTS).map(([name, actions]) => ({
    name,
    actions,
    credentials: [{ accessKey: name, secretKey: SECRET }],
  }));
  const folder = createProject({ "s3.json": JSON.stringify({ identities }) });
  const free = new Set<number>();
  while (free.size < PORTS.length) free.add(await freePort());
  const ports = Object.fromEntries([...free].map((port, at) => [PORTS[at], port]));
  const flags = {
    ...ports,
    ip: "127.0.0.1",
    "ip.bind": "127.0.0.1",
    dir: ".",
    s3: true,
    "s3.config": "s3.json",
    "s3.port.iceberg": 0,
    "master.telemetry": false,
    "master.volumeSizeLimitMB": 100,
    "master.peers": "none",
    "volume.max": 20,
    "volume.minFreeSpace": 0,
  };
  const args = Object.entries(flags).map(([flag, value]) => `-${flag}=${String(value)}`);
  const server = spawn(weed, ["server", ...args], {
    cwd: folder.path("."),
    stdio: ["ignore", "ignore", "pipe"],
  });
  let log = "";
  server.stderr.on("data", (chunk: Buffer) => (log = (log + chunk.toString()).slice(-4000)));
  const ended = once(server, "exit");
  const host = `127.0.0.1:${ports["s3.port"]}`;

  const request: Seaweed["fetch"] = (path, init = { method: "GET" }) => {
    const { headers } = aws4.sign(
      { service: "s3", region: "us-east-1", host, path, ...init },
      { accessKeyId: "admin", secretAccessKey: SECRET },
    );
    return fetch(`http://${host}${path}`, { ...init, headers: headers as Record<string, string> });
  };
  async function stop(): Promise<void> {
    server.kill("SIGKILL");
    await ended;
    folder.remove();
    // It has no setting for where these go.
    for (const [flag, port] of Object.entries(ports))
      rmSync(`/tmp/seaweedfs-${flag.replace(".port", "").replace(".", "-")}-${port}.sock`, { force: true });
  }
  const puts = (path: string, body?: string): Promise<boolean> =>
    request(path, { method: "PUT", body }).then(
      ({ ok }) => ok,
      () => false,
    );
  try {
    await until("SeaweedFS has made a bucket", () => server.exitCode !== null || puts("/reports"));
    if (server.exitCode !== null) throw new Error(`SeaweedFS has ended:\n${log}`);
    await until("SeaweedFS stores objects", () => puts("/reports/ready", "yes"));
  } catch (error) {
    await stop();
    throw error;
  }
  const keys = { accessKeyId: "reports", secretAccessKey: SECRET };
  const settings = {
    endpoint: `http://${host}`,
    region: "us-east-1",
    ...keys,
    buckets: ["reports"],
    timeout: 60_000,
  };
  return { settings, fetch: request, stop };
}
