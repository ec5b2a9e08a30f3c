// Bundles the library's type declarations into dist/.
import { join } from "node:path";
import { root } from "./bundling/code.mjs";
import { bundleDeclarations } from "./bundling/declarations.mjs";

console.log("Building the types");
await bundleDeclarations({
  entry: { index: "lib/index.ts", testing: "lib/public-testing/index.ts" },
  outDir: join(root, "dist"),
});
