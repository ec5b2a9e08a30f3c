// Writes each TypeScript sample of the manual into .samples/, where `tsc` checks it.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const CONTEXT = "../scripts/sample-context";
const context = readFileSync("scripts/sample-context.ts", "utf8");
const names = [
  ...[...context.matchAll(/^export (?:declare )?(?:const|function) (\w+)/gm)].map(([, name]) => name),
  ...[...context.matchAll(/^export \{([^}]*?),?\s*\}/gm)].flatMap(([, list]) =>
    list.split(",").map((name) => name.trim()),
  ),
];

/** A sample may use what the context has without importing it. */
function withImports(code) {
  const missing = names.filter((entry) => {
    const name = entry.replace("type ", "");
    return (
      new RegExp(`\\b${name}\\b`).test(code) &&
      !new RegExp(`^(export )?(const |import .*)\\b${name}\\b`, "m").test(code)
    );
  });
  return `import { ${missing.join(", ")} } from "${CONTEXT}"; ${code}`;
}

rmSync(".samples", { recursive: true, force: true });
mkdirSync(".samples");
writeFileSync(
  ".samples/signalbox.config.ts",
  `export * from "${CONTEXT}"; export { default } from "${CONTEXT}";`,
);
writeFileSync(".samples/packages.d.ts", 'declare module "@opentelemetry/exporter-trace-otlp-http";');
const pages = readdirSync("docs", { recursive: true })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
for (const page of ["README.md", ...pages]) {
  const text = readFileSync(page, "utf8");
  for (const { 1: code, index } of text.matchAll(/^```ts\n([^]*?)^```/gm)) {
    const line = text.slice(0, index).split("\n").length;
    writeFileSync(`.samples/${basename(page, ".md")}-line-${line}.ts`, withImports(code));
  }
}
