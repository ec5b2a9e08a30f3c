import { spawnConsole } from "../lib/test-support/cli";
import { createTestDatabase } from "../lib/test-support/database";
import { createProject } from "../lib/test-support/project";
import { bareTest as test, expect } from "./support/test";

// lib/server/pages leans on two things that Next does not promise. An upgrade that changes one fails here.

test("Next takes the build's config from __NEXT_PRIVATE_STANDALONE_CONFIG, and loads no compiler", async ({
  request,
}) => {
  const database = await createTestDatabase();
  const project = createProject({
    "tell.cjs": `process.on("SIGUSR2", () => console.log("Loaded:", JSON.stringify({
      compiler: Object.keys(require.cache).filter((path) => /@next.swc/.test(path)),
      inherited: "__NEXT_PRIVATE_STANDALONE_CONFIG" in process.env })));`,
  });
  const env = { NODE_OPTIONS: `--require "${project.path("tell.cjs")}"` };
  const server = await spawnConsole({ databaseUrl: database.url, env });
  try {
    const page = await request.get(`${server.url}/sign-in`);
    expect(page.status()).toBe(200);
    expect(page.headers()["x-powered-by"], "which next.config.ts turns off").toBeUndefined();
    server.signal("SIGUSR2");
    const [, loaded] = await server.waitForOutput(/Loaded: (.+)\n/);
    expect(JSON.parse(loaded)).toEqual({ compiler: [], inherited: false });
    expect(server.output()).not.toContain("next.config");
  } finally {
    await server.stop();
    await database.drop();
    project.remove();
  }
});

test("a page's data is in inline `self.__next_f.push` scripts, which prefixPage joins", async ({
  request,
}) => {
  const database = await createTestDatabase();
  const server = await spawnConsole({ databaseUrl: database.url, args: ["--base-path", "/ops"] });
  try {
    const html = await (await request.get(`${server.url}/sign-in`)).text();
    const inline = [...html.matchAll(/<script(?![^>]* src=)[^>]*>(.*?)<\/script>/gs)].map(
      (script) => script[1],
    );
    const data = inline.filter((script) => script.includes("/_next/static/"));
    expect(data).toEqual([expect.stringMatching(/^self\.__next_f\.push\(\[1,"/)]);
    expect(inline.filter((script) => script.includes("push([1,"))).toEqual(data);
    expect(html).not.toMatch(/(?<!\/ops)\/_next\//);
  } finally {
    await server.stop();
    await database.drop();
  }
});
