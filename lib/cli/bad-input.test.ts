import { existsSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openLocalDatabase } from "../local-db/local-database";
import { freePort } from "../runtime/ports";
import { runCli } from "../test-support/cli";
import { createProject } from "../test-support/project";
import { startTcpProxy } from "../test-support/tcp-proxy";

const project = createProject({
  "signalbox.config.ts": `export default {}`,
  "wrong.ts": `export default { leese: "5s" }`,
});

// A server of its own, since the one for tests may ask for no password.
let server;
beforeAll(async () => {
  server = await openLocalDatabase(createProject().root, { settings: { fsync: "off" } });
});
afterAll(() => server.stop());

async function expectRefusal(args, expected, options = {}) {
  const { code, output } = await runCli(args, { project, ...options });
  expect(output).toMatch(expected);
  expect(output).toMatch(/^error: .+\n$/);
  expect(output).not.toContain("s3cret");
  expect(code).toBe(1);
  expect(existsSync(project.path(".signalbox"))).toBe(false);
}

test.each([
  [["strat"], /unknown command 'strat'.*Did you mean start/],
  [["start", "--prot", "1"], /unknown option '--prot'.*--port/],
  [["start", "extra"], /too many arguments/],
  [["start", "--port", "http"], /--port.*0 to 65535/],
  [["start", "--port", "65536"], /--port.*0 to 65535/],
  [["start", "--host", ""], /--host.*cannot be empty/],
  [["worker", "--database-url", ""], /--database-url.*cannot be empty/],
  [["worker", "--node", "n".repeat(201)], /--node.*200 characters/],
  [["worker", "--databse-url=postgres://app:s3cret@127.0.0.1/app"], /unknown option/],
  [["worker", "--config", "absent.ts"], /no config at .*absent\.ts/],
  [["start", "--port", "0", "--config", "wrong.ts"], /wrong\.ts: .*"leese".*"lease"/],
  [["queues", "set", "mail", "--rate-limit", "100/30"], /--rate-limit: "30" needs a unit/],
  [["queues", "set", "mail", "--rate-limit", "100/99d"], /--rate-limit \(span\): expected a duration from/],
  [["engine", "set", "--max-running", "1.000"], /--max-running: expected a whole number/],
  [["findings", "mute", "1", "--for", "15"], /--for.*needs a unit, such as 15s/],
  [["jobs", "--since", "1,5h"], /--since.*has a comma/],
  [["init"], /signalbox\.config\.ts exists already/],
  [["init", "--config", "notes.txt"], /--config: expected a name/],
  [
    ["console", "--port", "0", "--database-url", "mysql://app:s3cret@127.0.0.1/app"],
    /--database-url is not a/,
  ],
  [["migrate", "--database-url", "postgres://127.0.0.1:1/s3cret@127.0.0.1/app"], /not a PostgreSQL URL/],
])("%j", (args, expected) => expectRefusal(args, expected));

test("a bad DATABASE_URL is named as such", () =>
  expectRefusal(["worker"], /DATABASE_URL is not a PostgreSQL URL/, { databaseUrl: "s3cret" }));

test("pruning without a config is refused", () =>
  expectRefusal(["migrate", "--prune"], /no config at/, {
    project: createProject(),
    databaseUrl: server.url,
  }));

test.each(["start", "console"])("%s on a port in use", async (command) => {
  const holder = await startTcpProxy(server.url);
  onTestFinished(() => holder.close());
  await expectRefusal([command, "--port", `${holder.port}`], new RegExp(`Port ${holder.port} .* in use`));
});

test.each([["start", "--port", "0"], ["worker"], ["console", "--port", "0"], ["migrate"]])(
  "%s with no database listening",
  async (...args) => {
    const port = await freePort();
    await expectRefusal(args, new RegExp(`"app" at 127.0.0.1:${port}: the connection was refused`), {
      databaseUrl: `postgres://app:s3cret@127.0.0.1:${port}/app`,
    });
  },
);

test("a wrong password", () =>
  expectRefusal(["worker"], /password authentication failed/, {
    databaseUrl: server.url.replace(/:\w+@/, ":s3cret@"),
  }));

test("a database that does not exist", () =>
  expectRefusal(["migrate"], /database "absent" does not exist/, {
    databaseUrl: server.url.replace(/postgres$/, "absent"),
  }));

test.each(["cut", "silence"])("a network fault at boot: %s", async (fault) => {
  const proxy = await startTcpProxy(server.url);
  onTestFinished(() => proxy.close());
  proxy[fault]();
  await expectRefusal(["migrate"], /Cannot connect to the database/, { databaseUrl: proxy.url });
});
