// Never run. `tsc` fails on a line here that it would let through.
import { api } from "./client";
import { useLive } from "./use-live";

export async function useWrongly(id: string): Promise<unknown[]> {
  return [
    // @ts-expect-error no such path
    api.get("/jobz"),
    // @ts-expect-error not by that method
    api.delete("/jobs/:id/kill", { params: { id } }),
    // @ts-expect-error the path needs its parameter
    api.post("/jobs/:id/kill"),
    // @ts-expect-error no such filter
    api.get("/jobs", { query: { taks: "greet" } }),
    // @ts-expect-error the body needs a task
    api.post("/jobs", { body: {} }),
    // @ts-expect-error a priority is a number
    api.patch("/jobs/:id", { params: { id }, body: { priority: "high" } }),
    // @ts-expect-error no such field in the body
    api.patch("/jobs/:id", { params: { id }, body: { priority: 1, urgent: true } }),
    // @ts-expect-error no such field in the reply
    (await api.get("/jobs/:id", { params: { id } })).status,
  ];
}

// @ts-expect-error no such field in the reply
export const useWrongField = (): unknown => useLive("/queues").data?.queues;
