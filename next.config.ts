import type { NextConfig } from "next";
import { fileURLToPath } from "node:url";

// Only the build reads this. A console runs on the copy that the build stores in .next.
const config: NextConfig = {
  typescript: {
    // CI runs tsc and ESLint; repeating them here would only slow the first `npm start`.
    ignoreBuildErrors: true,
    // Next rewrites the file that it is given, unless that extends another.
    tsconfigPath: "tsconfig.next.json",
  },
  // A page is loaded when it is first asked for. Loading all at the start would hold up the node beside the console.
  experimental: { preloadEntriesOnStart: false },
  // For its trace of what a console needs of Next, which the package ships in place of a dependency on Next.
  output: "standalone",
  outputFileTracingExcludes: { "*": ["node_modules/{sharp,@img,typescript}/**"] },
  poweredByHeader: false,
  agentRules: false,
  images: { unoptimized: true },
  turbopack: { root: fileURLToPath(new URL(".", import.meta.url)) },
};

export default config;
