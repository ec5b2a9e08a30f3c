// Makes the tarball of signalbox-client, in the folder given or the present one: the library, with no node or console.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { bundle, COMMONJS, licences, root } from "./bundling/code.mjs";
import { bundleDeclarations } from "./bundling/declarations.mjs";

const main = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const input = { index: "lib/index.ts" };
const TYPES_INLINED = ["zod", "@standard-schema/spec"];

const manifest = {
  name: "signalbox-client",
  version: main.version,
  description: "Enqueues and operates the jobs of Signalbox, a job scheduler on PostgreSQL",
  license: main.license,
  type: "module",
  engines: main.engines,
  main: main.main,
  types: main.types,
  exports: { ".": main.exports["."], "./package.json": "./package.json" },
  // A caller's transaction has the driver's types. Every other package is cut down to what we use, and bundled.
  dependencies: { postgres: main.dependencies.postgres },
};

const README = `# signalbox-client

${manifest.description}. It runs no workers and no console: those are in the package \`signalbox\`, whose
\`docs/client.md\` is the manual of this one.

\`\`\`js
import { createClient } from "signalbox-client";

const box = createClient({ databaseUrl: process.env.DATABASE_URL });
await box.enqueue("greet", { name: "Ada" });
await box.close();
\`\`\`
`;

const NO_SENDER = "\0no-sender";

/** A destination's model names its sender by an `import()`, which only a worker calls. */
const withoutSenders = {
  name: "without-senders",
  resolveId: {
    filter: { id: /^\.+\/sender$/ },
    handler: (_id, _importer, { kind }) => (kind === "dynamic-import" ? NO_SENDER : undefined),
  },
  load: { filter: { id: /^\0no-sender$/ }, handler: () => "export {};" },
};

const folder = mkdtempSync(join(tmpdir(), "signalbox-client-"));
try {
  const plugins = [withoutSenders];
  const builds = await Promise.all([
    bundle({ input, plugins, isBundled: (name) => name !== "postgres", output: { format: "esm" } }),
    bundle({ input, plugins, isBundled: () => true, output: COMMONJS }),
  ]);
  const packages = [
    ...builds.flatMap((build) => build.packages),
    ...TYPES_INLINED.map((name) => join(root, "node_modules", name)),
  ];
  const outDir = join(folder, "dist");
  mkdirSync(outDir);
  for (const { name, text } of [...builds.flatMap((build) => build.files), licences(packages)])
    writeFileSync(join(outDir, name), text);
  await bundleDeclarations({ entry: input, outDir, inlined: TYPES_INLINED });

  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  writeFileSync(join(folder, "README.md"), README);
  copyFileSync(join(root, "LICENSE"), join(folder, "LICENSE"));
  const destination = resolve(process.argv[2] ?? ".");
  mkdirSync(destination, { recursive: true });
  const flags = ["--loglevel=error", "--pack-destination", destination];
  const name = execFileSync("npm", ["pack", ...flags], { cwd: folder, encoding: "utf8" });
  console.log(join(destination, name.trim()));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
