// @module-tag slow
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { packageRoot } from "../../db/package-root";

// Each @ts-expect-error is itself an error if its line compiles.
const PROGRAM = `
import * as z from "zod";
import { createClient, defineConfig, defineTask, type OperatorInput, type OperatorReply, type OperatorRoute } from ".";

const bySchema = defineTask({
  name: "by-schema",
  payload: z.object({ at: z.string().transform((text) => new Date(text)) }),
  run: (payload) => payload.at.getTime(),
});
const byHandler = defineTask({ name: "by-handler", run: (payload: { id: number }, ctx) => ctx.enqueue(bySchema, { at: "x" }) });
const bare = defineTask({ name: "bare", run() {} });
const http = { url: { env: "URL" }, secret: { env: "SECRET" } };
const remote = defineTask({ name: "remote", http, payload: z.object({ id: z.number() }) });
const untyped = defineTask({ name: "untyped", http });
// @ts-expect-error
defineTask({ name: "both", http, run() {} });
defineConfig({ tasks: [{ name: "plain", http }, { name: "inline", run: (_, ctx) => ctx.job.id }] });
const config = defineConfig({ tasks: [bySchema, byHandler, bare, remote, untyped], pools: { default: { workers: 2 } }, lease: "10s" });

const box = createClient();
await box.enqueue(bySchema, { at: "2030-01-01" });
await box.enqueue(byHandler, { id: 1 }, { priority: 1 });
await box.enqueue(bare);
await box.enqueue("any name", { any: "thing" });
await box.enqueueMany([{ task: byHandler, payload: { id: 1 } }, { task: bySchema, payload: { at: "" } }]);
await box.enqueueMany([1, 2].map((id) => ({ task: byHandler, payload: { id } })));
// @ts-expect-error
await box.enqueue(bySchema, { at: new Date() });
// @ts-expect-error
await box.enqueue(byHandler, { id: "1" });
// @ts-expect-error
await box.enqueue(byHandler);

const typed = createClient<typeof config>();
await typed.enqueue("by-handler", { id: 1 });
await typed.enqueue("bare");
await typed.enqueue("remote", { id: 1 });
await typed.enqueue("untyped", { any: "thing" });
// @ts-expect-error
await typed.enqueue("remote", { id: "1" });
// @ts-expect-error
await typed.enqueue("by-handler", { id: "1" });
// @ts-expect-error
await typed.enqueue("by-hadnler", { id: 1 });
// @ts-expect-error
await typed.enqueueMany([{ task: "by-schema", payload: { at: 1 } }]);
// @ts-expect-error
defineConfig({ leese: "10s" });

const ops = box.operator({ actor: "ada" });
const state: string | undefined = (await ops.call("GET /jobs", { query: { q: "x" } })).items[0]?.state;
await ops.call("PATCH /queues/:name", { params: { name: "mail" }, body: { paused: true } });
await ops.call("PATCH /tasks/:name", { params: { name: "t" }, body: { rateLimit: { max: 1, per: "1m" } } });
// @ts-expect-error
box.operator({});
// @ts-expect-error
await ops.call("GET /job");
// @ts-expect-error
await ops.call("GET /tokens");
// @ts-expect-error
await ops.call("GET /jobs", { query: { stat: "failed" } });
// @ts-expect-error
await ops.call("POST /jobs/:id/kill");
// @ts-expect-error
await ops.call("PATCH /queues/:name", { params: { name: "mail" }, body: { pause: true } });
// @ts-expect-error
(await ops.call("GET /findings")).items[0]?.sumary;

type Untyped = {
  [Name in OperatorRoute]: unknown extends OperatorInput<Name>["body"] | OperatorReply<Name> ? Name : never;
}[OperatorRoute];
const untypedRoutes: never = null as unknown as Untyped;

declare const pool: import("pg").PoolClient;
declare const tx: import("postgres").TransactionSql;
declare const orm: import("drizzle-orm/postgres-js").PostgresJsDatabase;
await box.enqueue(bare, {}, { tx: pool });
await box.enqueue(bare, {}, { tx });
await box.enqueue(bare, {}, { tx: orm });
await box.enqueue(bare, {}, { tx: (text, values) => pool.query(text, values) });
`;

test("payload types are inferred from a task, and from the config's type", () => {
  const file = join(packageRoot(), "lib", "sample.ts");
  const options = {
    strict: true,
    skipLibCheck: true,
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    types: [],
  };
  const host = ts.createCompilerHost(options);
  const { readFile } = host;
  host.readFile = (name) => (name === file ? PROGRAM : readFile(name));
  const program = ts.createProgram([file], options, host);
  const problems = program.getSemanticDiagnostics(program.getSourceFile(file));
  expect(ts.formatDiagnostics(problems, host)).toBe("");
});
