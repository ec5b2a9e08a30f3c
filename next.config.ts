import type { NextConfig } from "next";

const config: NextConfig = {
  typescript: {
    // CI runs tsc and ESLint; repeating them here would only slow the first `npm start`.
    ignoreBuildErrors: true,
    // Next rewrites the file that it is given, unless that extends another.
    tsconfigPath: "tsconfig.next.json",
  },
  poweredByHeader: false,
  agentRules: false,
  // Compression holds back the server-sent stream, and a proxy does it better.
  compress: false,
  images: { unoptimized: true },
  turbopack: { root: import.meta.dirname },
};

export default config;
