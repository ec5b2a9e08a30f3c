import type { Page } from "@playwright/test";
import type { Sql } from "../../db/connection";
import { consoleUrl } from "../../lib/model/api/url";
import { SIGN_IN_PATH } from "../../lib/server/access/model/session";
import type { ApiClient } from "../../lib/test-support/api-client";
import { spawnWorker, type NodeProcess } from "../../lib/test-support/cli";
import { createTestDatabase } from "../../lib/test-support/database";
import { createProject, type Project } from "../../lib/test-support/project";
import { startHostedConsole, type HostedConsole } from "./hosted-console";

export interface DeploymentOptions {
  /** The source of `signalbox.config.ts`, or files by name. */
  files?: string | Record<string, string>;
  /** SQL that runs before any node starts, such as the tables that rules watch. */
  schema?: string;
  /** How many nodes to start: one if there are files, else none. */
  nodes?: number;
}

/** A database, a console and nodes, all new. Each node is a process of its own. */
export interface Deployment {
  url: string;
  api: ApiClient;
  sql: Sql;
  databaseUrl: string;
  project: Project;
  console: HostedConsole;
  nodes: NodeProcess[];
  /** Starts one more, which is stopped with the rest. */
  startNode(name?: string): Promise<NodeProcess>;
  stop(): Promise<void>;
}

export async function startDeployment({
  files,
  schema,
  nodes = files ? 1 : 0,
}: DeploymentOptions = {}): Promise<Deployment> {
  const database = await createTestDatabase();
  const { sql, url: databaseUrl } = database;
  if (schema) await sql.unsafe(schema);
  const project = createProject(files);
  const started: NodeProcess[] = [];
  let count = 0;

  async function startNode(name = `node-${count + 1}`): Promise<NodeProcess> {
    count += 1;
    const node = await spawnWorker({ databaseUrl, project, name });
    started.push(node);
    return node;
  }

  const [server] = await Promise.all([
    startHostedConsole(databaseUrl),
    ...Array.from({ length: nodes }, () => startNode()),
  ]);
  started.sort((a, b) => a.name.localeCompare(b.name));
  return {
    url: server.url,
    api: server.api,
    sql,
    databaseUrl,
    project,
    console: server,
    nodes: started,
    startNode,
    async stop() {
      // Nothing here is worth a graceful stop, which would wait for every stuck job. Workers end with their node.
      await Promise.all([server.stop(), ...started.map((node) => node.kill())]);
      await database.drop();
      project.remove();
    },
  };
}

/** Follows a sign-in link without loading a page, which leaves the session's cookie in the browser. */
export async function signIn(page: Page, { url, token }: { url: string; token: string }): Promise<void> {
  await page.request.get(url + consoleUrl(SIGN_IN_PATH, { query: { token } }), { maxRedirects: 0 });
}
