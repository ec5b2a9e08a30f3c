import { defineConfig, defineTask } from "signalbox";

export const score = defineTask({
  name: "score",
  http: { url: { env: "SCORER_URL" }, secret: { env: "SCORER_SECRET" } },
});

export default defineConfig({ tasks: [score] });
