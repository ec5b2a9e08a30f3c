import { prefixPage } from "../lib/server/pages/prefix-pages";
import { spawnConsole } from "../lib/test-support/cli";
import { createTestDatabase } from "../lib/test-support/database";
import { createProject } from "../lib/test-support/project";
import { expect, bareTest as test } from "./support/test";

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
  const server = await spawnConsole({ databaseUrl: database.url });
  try {
    const html = await (await request.get(`${server.url}/sign-in`)).text();
    const inline = [...html.matchAll(/<script(?![^>]* src=)[^>]*>(.*?)<\/script>/gs)].map(
      (script) => script[1],
    );
    const data = inline.filter((script) => script.includes("/_next/static/"));
    for (const script of data) expect(script).toMatch(/^self\.__next_f\.push\(\[1,".*"\]\)$/s);

    // Next cuts the data only when there is much of it, and then seldom inside an address.
    const cut = html.replace(/(<script[^>]*>self\.__next_f\.push\(\[1,")[^<]*?\/_next/, '$&"])</script>$1');
    expect(cut).not.toBe(html);
    expect(prefixPage(cut, "/ops")).not.toMatch(/(?<!\/ops)\/_next/);
    expect(prefixPage(cut, "/ops")).toBe(prefixPage(html, "/ops"));
  } finally {
    await server.stop();
    await database.drop();
  }
});
