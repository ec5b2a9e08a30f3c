import type { NextConfig } from "next";

const config: NextConfig = {
  // CI runs tsc and ESLint; repeating them here would only slow the first `npm start`.
  typescript: { ignoreBuildErrors: true },
  poweredByHeader: false,
  agentRules: false,
  // Compression holds back the server-sent stream, and a proxy does it better.
  compress: false,
  images: { unoptimized: true },
  turbopack: { root: import.meta.dirname },
};

export default config;
