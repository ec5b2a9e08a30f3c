import type { EngineState } from "@/lib/model/api/engine-state";
import { useLive } from "../api/use-live";

export function useEngineState(): EngineState | undefined {
  return useLive("/engine/state", { everyMs: 2000 }).data;
}
