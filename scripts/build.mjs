// The whole build, which npm also runs after an install.
import { createRequire } from "node:module";

function isInstalled(name) {
  try {
    return Boolean(createRequire(import.meta.url).resolve(name));
  } catch {
    return false;
  }
}

await import("./build-engine.mjs");
if (isInstalled("tsdown")) {
  await import("./build-types.mjs");
  await import("./build-console.mjs");
} else {
  console.warn("Built the engine only. The console's pages need the dev packages: npm ci --include=dev");
}
