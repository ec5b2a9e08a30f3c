// A program that was written against a release must keep working, so no line may leave surface.txt.
// `UPDATE_SURFACE=1` adds the new ones.
import type { Command } from "commander";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, test } from "vitest";
import * as z from "zod";
import * as library from "../../lib";
import { addOperatorCommands } from "../../lib/cli/commands/operator";
import { program } from "../../lib/cli/program";
import { features } from "../../lib/features";
import { fieldsSchema } from "../../lib/features/config";
import * as kit from "../../lib/public-testing";
import { loadParts } from "../../lib/runtime/feature";
import { openApiDocument } from "../../lib/server/openapi/document";
import { loadRoutes } from "../../lib/server/routes";
import { createTestDatabase } from "../../lib/test-support/database";

await addOperatorCommands(program);
const routes = await loadRoutes(features);
const schemas = await loadParts(features, "namedSchemas");

const FILE = new URL("surface.txt", import.meta.url);
const source = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

/** The keys of a JSON Schema at any depth, with the values of each enum. */
function keysOf(schema, path: string): string[] {
  if (typeof schema !== "object" || schema === null) return [];
  return [
    ...Object.entries(schema.properties ?? {}).flatMap(([key, value]) => [
      `${path}.${key}`,
      ...keysOf(value, `${path}.${key}`),
    ]),
    ...(schema.enum ? [`${path} = ${schema.enum.join("|")}`] : []),
    ...[schema.items, schema.additionalProperties].flatMap((each) => keysOf(each, `${path}[]`)),
    ...[schema.anyOf, schema.oneOf, schema.allOf].flat().flatMap((each) => keysOf(each, path)),
  ].flatMap((line) => {
    const [, key, values] = /^(.*) = (.*)$/.exec(line) ?? [];
    return values ? values.split("|").map((value) => `${key} = ${value}`) : line;
  });
}

function flagsOf(command: Command, path: string): string[] {
  return [
    path,
    ...command.options.map((option) => `${path} ${option.long}`),
    ...command.commands.flatMap((each) => flagsOf(each, `${path} ${each.name()}`)),
  ];
}

function exportsOf(name: string, path: string, values: object): string[] {
  const types = [...source(path).matchAll(/export type \{(.*?)\}|\btype (\w+)[, ]/gs)]
    .flatMap(([, list, one]) => (list ?? one).split(","))
    .flatMap((each) => /(\w+)\s*$/.exec(each)?.[1] ?? []);
  return [...Object.keys(values), ...types].map((each) => `export ${name} ${each}`);
}

function routeLines(): string[] {
  const { paths } = openApiDocument(routes, "cookie", schemas) as { paths: object };
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, { parameters = [], requestBody, responses }]) => {
      const route = `route ${method.toUpperCase()} ${path}`;
      const json = (part) => part?.content?.["application/json"]?.schema;
      const replies = Object.entries(responses).filter(([status]) => status.startsWith("2"));
      return [
        route,
        ...parameters.map(({ name }) => `${route} ?${name}`),
        ...keysOf(json(requestBody), `${route} body`),
        // The first level of a reply, and of a list's items.
        ...replies
          .flatMap(([, reply]) => keysOf(json(reply), `${route} reply`))
          .filter((line) => / reply(\.items\[\])?\.\w+$/.test(line)),
      ];
    }),
  );
}

async function sqlFunctions(): Promise<string[]> {
  const db = await createTestDatabase();
  const rows = await db.sql`
    select format('sql signalbox.%s(%s) %s', proname, pg_get_function_arguments(oid), pg_get_function_result(oid)) as line
    from pg_proc where pronamespace = 'signalbox'::regnamespace and proname in ('enqueue', 'add_jobs')`.finally(
    db.drop,
  );
  return rows.map(({ line }) => line);
}

test("nothing has left the public surface, and all that is in it is recorded", async () => {
  const config = z.toJSONSchema(fieldsSchema, { io: "input", unrepresentable: "any" });
  const client = library.createClient();
  const now = new Set([
    ...Object.keys(createRequire(import.meta.url)("../../package.json").exports).map(
      (path) => `entry ${path}`,
    ),
    ...exportsOf("signalbox", "lib/index.ts", library),
    ...exportsOf("signalbox/testing", "lib/public-testing/index.ts", kit),
    ...Object.keys(client).map((key) => `client ${key}`),
    ...Object.keys(client.subscriptions).map((key) => `client subscriptions.${key}`),
    ...Object.keys(kit.fakeContext().ctx).map((key) => `ctx ${key}`),
    ...keysOf(config, "config"),
    ...flagsOf(program, "command signalbox"),
    ...routeLines(),
    ...(await sqlFunctions()),
  ]);
  const read = () => readFileSync(FILE, "utf8").split("\n").filter(Boolean);
  if (process.env.UPDATE_SURFACE)
    writeFileSync(FILE, `${[...new Set([...read(), ...now])].sort().join("\n")}\n`);
  const recorded = new Set(read());
  expect(
    [...recorded].filter((line) => !now.has(line)),
    "removed",
  ).toEqual([]);
  expect(
    [...now].filter((line) => !recorded.has(line)),
    "new: run this test with UPDATE_SURFACE=1",
  ).toEqual([]);
});
