import { spawnConsole } from "../lib/test-support/cli";
import { createTestDatabase } from "../lib/test-support/database";
import { createProject } from "../lib/test-support/project";
import { bareTest as test, expect } from "./support/test";

// Here and not beside the source, since Next is loaded only when its pages are built.

for (const [kind, fault] of Object.entries({
  exception: "setImmediate(() => { throw new Error(message); })",
  rejection: "void Promise.reject(new Error(message))",
})) {
  test(`an uncaught ${kind} ends the process, unless it comes from a page`, async ({ request }) => {
    const database = await createTestDatabase();
    const project = createProject({
      "faults.cjs": `
        const fault = (message) => ${fault};
        process.on("SIGUSR2", () => fault("a fault of the engine"));
        const { prototype } = require("node:http").ServerResponse;
        const { writeHead } = prototype;
        prototype.writeHead = function (...parts) {
          if (this.req.url === "/sign-in") fault("a fault of a page");
          return writeHead.apply(this, parts);
        };`,
    });
    const env = { NODE_OPTIONS: `--require "${project.path("faults.cjs")}"` };
    const server = await spawnConsole({ databaseUrl: database.url, env });
    try {
      await request.get(`${server.url}/sign-in`);
      await server.waitForOutput(/a fault of a page/);
      expect((await request.get(`${server.url}/api/health`)).status()).toBe(200);

      server.signal("SIGUSR2");
      expect(await server.exited).toMatchObject({ code: 1 });
      expect(server.output()).toContain("a fault of the engine");
    } finally {
      await server.stop();
      await database.drop();
      project.remove();
    }
  });
}
