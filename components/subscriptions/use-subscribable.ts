import type { JsonSchema } from "@/lib/model/config/payload-schema";
import { useLive } from "../api/use-live";

/** What a subscription can run. */
export interface Subscribable {
  name: string;
  isReport: boolean;
  description: string;
  schema: JsonSchema | null;
}

/** The reports, and then the other tasks, of which an analyst is told none. */
export function useSubscribable(): Subscribable[] {
  const reports = useLive("/reports", { everyMs: 30_000 }).data?.items ?? [];
  const tasks = useLive("/tasks", { query: { limit: 1000 }, everyMs: 30_000 }).data?.items ?? [];
  return [
    ...reports.map(({ name, description, paramsSchema }) => ({
      name,
      isReport: true,
      description,
      schema: paramsSchema,
    })),
    ...tasks.flatMap(({ name, report, payloadSchema }) =>
      report ? [] : { name, isReport: false, description: "", schema: payloadSchema },
    ),
  ];
}
