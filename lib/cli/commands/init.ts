import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { configPath } from "../../config/find-config";
import { SignalboxError } from "../../model/errors";
import type { ConfigFlags } from "../toolkit/flags";
import { say } from "../toolkit/output";

const firstConfig = (typed: boolean): string => `import { defineConfig, defineTask } from "signalbox";

export const greet = defineTask({
  name: "greet",
  retries: 3,
  timeout: "1m",
  async run(payload${typed ? ": { name: string }" : ""}, ctx) {
    ctx.log(\`Greeting \${payload.name}\`);
    return { greeting: \`Hello, \${payload.name}\` };
  },
});

export default defineConfig({ tasks: [greet] });
`;

export function init({ config }: ConfigFlags): void {
  const path = resolve(configPath({ config }));
  if (existsSync(path)) throw new SignalboxError("conflict", `${path} exists already, and is unchanged.`);
  if (!/\.m?[jt]s$/.test(path)) {
    throw new SignalboxError(
      "invalid",
      `--config: expected a name that ends in .ts, .mts, .js or .mjs, not ${path}`,
    );
  }
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, firstConfig(path.endsWith("ts")), { flag: "wx" });
  say(`Wrote ${path}`);
  say(`Run it with: npx signalbox start${config ? ` --config ${JSON.stringify(config)}` : ""}`);
}
