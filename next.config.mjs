import { fileURLToPath } from "node:url";

/** @type {import("next").NextConfig} */
const config = {
  typescript: {
    // CI runs tsc and ESLint; repeating them here would only slow the first `npm start`.
    ignoreBuildErrors: true,
    // Next rewrites the file that it is given, unless that extends another.
    tsconfigPath: "tsconfig.next.json",
  },
  poweredByHeader: false,
  agentRules: false,
  images: { unoptimized: true },
  turbopack: { root: fileURLToPath(new URL(".", import.meta.url)) },
};

export default config;
